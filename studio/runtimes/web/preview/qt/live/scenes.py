"""Lists the scenes that a live page offers in `window.playpen`, and starts it from one."""

import asyncio
import contextlib
import json
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from studio.base.text import json_object, whole_text
from studio.runtimes.web.preview.qt.live.heartbeat import Ask

MAX_SCENES, MAX_NAME = 100, 200
ANSWER_SECONDS = 3
_TRY_MS, _TRIES = 100, 100  # A game may load its pictures before it offers its scenes.

_NAMES = f"""try {{
  const scenes = window.playpen?.scenes ?? {{}};
  const isScene = (name) => name.length <= {MAX_NAME} && typeof scenes[name] === "function";
  JSON.stringify({{names: Object.keys(scenes).filter(isScene).slice(0, {MAX_SCENES})}});
}} catch {{}}"""
_JUMP = """((name) => {
  if (typeof window.playpen?.scenes?.[name] !== "function") return false;
  window.__playpenRecorder?.noteScene(name);
  window.playpen.scenes[name]();
  return true;
})"""


class Scenes(QObject):
    missing = Signal(str)

    def __init__(self, ask: Ask, parent: QObject) -> None:
        super().__init__(parent)
        self.start: str | None = None
        """The scene that follows each load."""
        self._ask = ask
        self._is_expected, self._reloads, self._loads = False, 0, 0

    async def names(self) -> list[str] | None:
        answers: asyncio.Queue[object] = asyncio.Queue()
        self._ask(_NAMES, answers.put_nowait)
        with contextlib.suppress(TimeoutError):
            answer = await asyncio.wait_for(answers.get(), ANSWER_SECONDS)
            names = json_object(answer).get("names") if isinstance(answer, str) else None
            listed = names[:MAX_SCENES] if isinstance(names, list) else []
            return [name for name in listed if isinstance(name, str) and name == whole_text(name)]
        return None

    def expect_load(self) -> None:
        """Note that the studio is loading the game."""
        self._is_expected = True
        self._loads += 1

    def page_loaded(self, reloads: int) -> None:
        """Jump, if the studio or a dev server has loaded this page.

        A page that the game went to is left alone, or a scene that opens one would never end.
        `reloads` is the dev server's count.
        """
        if self.start is not None and (self._is_expected or reloads != self._reloads):
            self._loads += 1
            jump = partial(self._jump, self.start, self._loads, _TRIES)
            QTimer.singleShot(_TRY_MS, self, jump)  # The game's first frames come before it.
        self._is_expected, self._reloads = False, reloads

    def _jump(self, name: str, load: int, tries: int) -> None:
        def on_answer(has_jumped: object) -> None:
            if has_jumped is False:
                QTimer.singleShot(_TRY_MS, self, lambda: self._jump(name, load, tries - 1))

        if (name, load) != (self.start, self._loads):
            return
        if tries:
            self._ask(f"{_JUMP}({json.dumps(name)})", on_answer)
        else:
            self.missing.emit(name)
