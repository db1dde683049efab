"""Puts our scripts into a live page, and calls them."""

import functools
import json
from importlib.resources import files

from PySide6.QtWebEngineCore import QWebEnginePage, QWebEngineScript, QWebEngineSettings

GAME_WORLD = QWebEngineScript.ScriptWorldId.MainWorld
FRAME_RATE = "window.__playpenLive?.rate() ?? 0"

_ONE_FINGER = "Object.defineProperty(Navigator.prototype, 'maxTouchPoints', {get: () => 1});"


def install_scripts(page: QWebEnginePage, *, touch: bool) -> None:
    """Have the page's next load run our scripts, with or without a touch screen."""
    script = QWebEngineScript()
    script.setSourceCode(_source() + _ONE_FINGER * touch)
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
def _source() -> str:
    return (files(__package__) / "pause.js").read_text("utf-8")
