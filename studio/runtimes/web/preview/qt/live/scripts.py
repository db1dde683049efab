"""Puts our scripts into a live page, and calls them."""

import functools
import json
from collections.abc import Mapping
from importlib.resources import files

from PySide6.QtWebEngineCore import QWebEnginePage, QWebEngineScript, QWebEngineSettings

GAME_WORLD = QWebEngineScript.ScriptWorldId.MainWorld
FRAME_RATE = "window.__playpenLive?.rate() ?? 0"

_ONE_FINGER = "Object.defineProperty(Navigator.prototype, 'maxTouchPoints', {get: () => 1});"

# The recorder shares the driver's generator, its reading of the state, and the form of the log.
_DRIVER = "studio.runtimes.web.driver"
_RECORDER = (
    (__package__, "record_start.js"),
    *((_DRIVER, f"page/{name}.js") for name in ("chance", "state", "recorded")),
    (__package__, "record.js"),
    (__package__, "record_input.js"),
)


def install_scripts(page: QWebEnginePage, recorder: Mapping[str, object], *, touch: bool) -> None:
    """Have the page's next load run our scripts, with or without a touch screen.

    `recorder` has the settings of `record.js`.
    """
    settings = json.dumps({**recorder, "touch": touch})
    recording = f'((settings) => {{"use strict";\n{_source(*_RECORDER)}\n}})({settings});'
    script = QWebEngineScript()
    script.setSourceCode(_source((__package__, "pause.js")) + _ONE_FINGER * touch + recording)
    script.setInjectionPoint(QWebEngineScript.InjectionPoint.DocumentCreation)
    script.setWorldId(GAME_WORLD)
    script.setRunsOnSubFrames(True)
    page.scripts().clear()
    page.scripts().insert(script)
    touch_events = QWebEngineSettings.WebAttribute.TouchEventsApiEnabled
    if touch:
        page.settings().setAttribute(touch_events, True)
    else:
        page.settings().resetAttribute(touch_events)


def pause(page: QWebEnginePage, paused: bool) -> None:
    frames = [page.mainFrame()]
    while frames:
        if (frame := frames.pop()).isValid():
            frame.runJavaScript(f"window.__playpenLive?.pause({json.dumps(paused)})", GAME_WORLD)
            frames += frame.children()


@functools.cache
def _source(*parts: tuple[str, str]) -> str:
    return "\n".join((files(package) / name).read_text("utf-8") for package, name in parts)
