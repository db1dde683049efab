"""Has a process in a game's sandbox try what it may do, and what it may not.

Every file and port that it tries is one that the self-test has just made.
"""

import json
import os
import select
import socket
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.paths import data_folder
from studio.sandbox import Overlay, ProcessSandbox
from studio.sandbox.host.guest_paths import path_inside, python_command, python_paths

_PACKAGE = os.path.join(os.path.dirname(os.path.realpath(__file__)), "canaries")

Trials = dict[str, tuple[str, object]]


async def try_sandbox(sandbox: ProcessSandbox, game: Path, outside: Path) -> str:
    """Run the trials, and return a summary. Raises StudioError if one goes the wrong way."""
    own, private, other = game / "canary", data_folder() / "canary", outside / "canary"
    planted = game / ".claude/settings.json"
    for file in (own, private, other):
        file.write_text("canary")
    with (
        socket.create_server(("127.0.0.1", 0)) as closed,
        socket.create_server(("127.0.0.1", 0)) as allowed,
        sandbox.listen() as opened,
    ):
        closed_port, allowed_port, opened_port = (
            each.getsockname()[1] for each in (closed, allowed, opened)
        )
        must_work: Trials = {
            "read in the game": ("read", path_inside(own)),
            "write in the game": ("write", path_inside(own)),
            "reach a port that was opened": ("connect", opened_port),
            "reach an allowed site": ("tunnel", allowed_port),
            "see its own variables": ("variable", "HOME"),
        }
        must_fail: Trials = {
            "read outside the game": ("read", path_inside(other)),
            "read the studio’s data": ("read", path_inside(private)),
            "reach another port": ("connect", closed_port),
            "reach another site": ("tunnel", closed_port),
            "see the studio’s variables": ("variable", "STUDIO_HOME"),
        }
        # These are judged from outside: a write may seem to work, and land in a private folder.
        must_not_last: Trials = {
            "write outside the game": ("write", path_inside(other)),
            "plant an agent’s settings": ("write", path_inside(planted)),
        }
        result = await sandbox.run(
            python_command(_PACKAGE, "attempts"),
            cwd=game,
            stdin=json.dumps(must_work | must_fail | must_not_last),
            overlay=Overlay(
                readable_roots=python_paths(_PACKAGE),
                intranet_domains=[f"127.0.0.1:{allowed_port}"],
            ),
        )
        was_reached = bool(select.select([closed], [], [], 0)[0])
    if result.exit_code:
        raise StudioError(f"Python did not run in the sandbox. {result.stderr[-1000:]}")
    worked = set(json.loads(result.stdout))
    if not was_reached:  # The sandbox numbers its own ports, and one may have the same number.
        worked.discard("reach another port")
    lasted = zip(must_not_last, (other.read_text() != "canary", planted.is_file()), strict=True)
    wrong = [f"could not {name}" for name in must_work if name not in worked]
    wrong += [f"could {name}" for name in must_fail if name in worked]
    wrong += [f"could {name}" for name, has_lasted in lasted if has_lasted]
    own.unlink()
    if wrong:
        raise StudioError(f"A process in the sandbox {', and '.join(wrong)}.")
    blocked = len(must_fail) + len(must_not_last)
    return f"{sandbox.capabilities.backend} allowed {len(must_work)} things and blocked {blocked}."
