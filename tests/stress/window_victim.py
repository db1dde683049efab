"""Opens the real window on a game and sends a message, for `test_killed_windows.py` to kill."""

import asyncio
import sys
from pathlib import Path

from studio.ui.shell.start import open_window
from studio.ui.shell.window import Window
from tests.support.creator import Creator


async def send(creator):
    await creator.sees("Nothing to play yet")
    await creator.say("Tidy up")


if __name__ == "__main__":
    open_folder, sending = Window.open_folder, []

    def open_and_send(window, folder):
        open_folder(window, folder)
        sending.append(asyncio.ensure_future(send(Creator(None, window))))

    Window.open_folder = open_and_send
    sys.exit(open_window(Path(sys.argv[1])))
