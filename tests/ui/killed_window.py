"""Runs the real `studio` command, and edits a text and a level in its window with no save."""

import sys

from studio.__main__ import main
from studio.ui.setup.readiness import Readiness
from tests.support.creator import Creator
from tests.support.waiting import until
from tests.ui.stage.files.test_tab import open_file, type_in
from tests.ui.stage.levels.test_tab import click


async def begin_and_edit(self, begin=Readiness.begin):
    await begin(self)
    creator = Creator(None, self.parent())
    await creator.sees("Nothing to play yet")
    await until(lambda: creator.window.workspace.context.levels_path)
    await creator.open_tab("Levels")
    click(await creator.find("The level’s map"), (1, 0))
    await open_file(creator, "a.txt", "one")
    type_in("my ")


if __name__ == "__main__":
    Readiness.begin = begin_and_edit
    sys.exit(main())
