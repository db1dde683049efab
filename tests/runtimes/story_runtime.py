"""A second runtime, as small as one can be: the game is the text in story.txt."""

import contextlib
from typing import NamedTuple

from PySide6.QtWidgets import QLabel, QVBoxLayout

from studio.base.errors import StudioError
from studio.base.records.playtest import GameError, Report
from studio.files.temp_folder import temporary_folder
from studio.runtimes.assets import AssetFormats, AssetRoot
from studio.runtimes.export_result import Prepared
from studio.runtimes.interface import Instructions, SetupNeeds
from studio.runtimes.view import GameView

STORY = "story.txt"


class StoryTarget(NamedTuple):
    text: str
    runtime: str = "story"
    sites: tuple = ()
    server: object = None


class StorySession:
    runs_scripts = False

    def __init__(self, folder):
        self._folder = folder

    async def start(self, *, on_stage=False):
        return StoryTarget((self._folder / STORY).read_text())

    async def play(self, target, pictures, moves):
        errors = () if "The end" in target.text else (GameError("It has no end.", STORY, 1),)
        return Report(not errors, False, False, None, 0, errors, (), (), ())

    async def stop(self):
        pass

    close = check_can_play = stop


class StoryRuntime:
    name = "story"
    check_suffix = ".check.txt"
    needs = SetupNeeds(to_show="window", for_scripts="sandbox")
    packages = reference = None
    asset_formats = AssetFormats({"picture": "TGA"}, also_usable=frozenset({"TGA"}))

    def recognises(self, folder):
        return (folder / STORY).exists()

    def instructions(self):
        return Instructions("stories", f"- Keep the story in {STORY}.")

    def is_generated(self, parent, name, path):
        return name == "printed"

    def is_installed(self, name, path):
        return name == "printed"

    def is_rebuilt(self, entry):
        return entry.name == "printed"

    def asset_root(self, folder):
        return AssetRoot("plates", "")

    @contextlib.asynccontextmanager
    async def copy(self, sandbox, game, version, on_progress, *, download):
        async with temporary_folder() as holder:
            version.copy_to(holder / "copy")
            yield holder / "copy"

    def open(self, folder, host):
        return StorySession(folder)

    @contextlib.asynccontextmanager
    async def export(self, sandbox, request):
        async with temporary_folder() as folder:
            size = (folder / STORY).write_bytes((request.game.folder / STORY).read_bytes())
            yield Prepared(folder, (STORY,), size, (), (), (), (), None, None, ())


class StoryView(GameView):
    def __init__(self, parent, preview):
        super().__init__(parent)
        self._preview, self._label = preview, QLabel()
        QVBoxLayout(self).addWidget(self._label)

    def reload(self):
        self._label.setText(self._preview.target.text)


class StoryPreview:
    def __init__(self, options):
        self.target = None

    async def serve(self, target):
        self.target = target

    def make_view(self, parent, set_up):
        set_up(view := StoryView(parent, self))
        view.reload()
        return view

    def make_check_view(self, parent):
        return None

    def set_live_updates(self, allowed):
        pass

    async def address_for_browser(self):
        raise StudioError("A story is read here.")

    async def close(self):
        pass
