import json
import signal
import subprocess
import sys

from studio.workspace.editing.unsaved import UnsavedStore
from tests.support.creator import open_window
from tests.support.machine import put
from tests.support.paths import CHECKOUT
from tests.support.waiting import until
from tests.ui.stage.files.test_tab import editor_with
from tests.ui.stage.levels.test_tab import LEVELS


async def test_an_unsaved_text_and_level_survive_a_kill_of_the_window(qtbot, server, home):
    text = put(home / "notes/a.txt", "one")
    levels = put(home / "notes/levels.json", json.dumps(LEVELS))

    def is_kept():
        kept = UnsavedStore(game.id, "files").load("a.txt")
        return kept and kept.text == "my one" and UnsavedStore(game.id, "levels").paths()

    async with open_window() as creator:
        game = creator.studio.open_game(text.parent)
        argv = [sys.executable, "-m", "tests.ui.killed_window", "open", str(game.folder)]
        with subprocess.Popen(argv, cwd=CHECKOUT) as window:
            try:
                await until(is_kept, 60)
            finally:
                window.kill()
        assert window.returncode == -signal.SIGKILL
        assert (text.read_text(), json.loads(levels.read_text())) == ("one", LEVELS)

        creator.window.open_folder(game.folder)
        await creator.open_tab("Files")
        await editor_with(creator, "my one")
        await creator.click("Save")
        await until(lambda: text.read_text() == "my one")
        await creator.open_tab("Levels")
        await creator.click("Save")
        await creator.sees("Saved.")
        assert json.loads(levels.read_text())["levels"][0]["rows"][0] == "H#.."
