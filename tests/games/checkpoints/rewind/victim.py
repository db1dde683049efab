"""Runs one call in a child that is cut off at its nth change to the disk, for each line read.

A line is `[game, "kill" or "full", n, method, arguments]`; the answer says how the child ended.
"""

import errno
import json
import os
import signal
import sys
from pathlib import Path

from studio.base.errors import StudioError
from studio.files.folder import Folder
from studio.games.library import Game
from studio.runtimes.detect import checkpoints_of
from tests.games.checkpoints.games import bound_by_permissions

NEED_ROOM = {"write", "writelines", "flush", "mkdir", "symlink", "replace"}
CHANGES = NEED_ROOM | {"unlink", "rmdir", "chmod"}
ENDINGS = {0: "finished", 3: "refused", 4: "survived", -signal.SIGKILL: "killed"}


def no_room(*_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def run(folder, how, count, method, arguments):
    def watch(frame, event, function):
        nonlocal count
        if event == "c_call" and function.__name__ in (CHANGES if how == "kill" else NEED_ROOM):
            count -= 1
            if count < 0 and how == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            if count < 0:  # Raising ends the profiling, and the disk must stay full.
                Folder.make_file = Folder.make_link = Folder.make_folder = no_room
                no_room()

    call = getattr(checkpoints_of(Game(Path(folder).name, Path(folder), 0)), method)
    os.fsync = os.fstat  # Flushing matters only to a power cut.
    sys.setprofile(watch)
    try:
        call(*arguments)
    except StudioError:
        return 3
    return 0 if count >= 0 else 4


if __name__ == "__main__":
    with bound_by_permissions():
        for line in sys.stdin:
            if not (child := os.fork()):
                os._exit(run(*json.loads(line)))
            print(ENDINGS.get(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])), flush=True)
