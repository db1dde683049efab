"""Answers the supervisor that a dev server runs under, so that its changes lose nothing.

Its lines are described in `harness/write_supervisor.py`. They are untrusted: one that is not
understood ends the server.
"""

import contextlib
import json
import posixpath
from collections.abc import Callable

from studio.base.errors import StudioError
from studio.games.access.recorded_server import RecordedServer
from studio.games.checkpoints import Scope
from studio.runtimes.web.generated_files import BUNDLE_ENDINGS, output_folders
from studio.runtimes.web.project import Project
from studio.sandbox import Child

MAX_LINE_BYTES = 2**20


async def answer_requests(
    child: Child, step: RecordedServer | None, project: Project, on_refusal: Callable[[str], None]
) -> None:
    """Answer until the server ends. `step` is None for a copy of the game, which is not saved."""
    with contextlib.suppress(ValueError, RecursionError):
        while line := await child.stdout.readline():
            word, paths = _read(line)
            answer = b"y"
            try:
                if step and word == "unsupervised":
                    await step.go_unsupervised(_bundles(project))
                elif step and word == "take":
                    await step.take(paths)
                elif step and word == "release":
                    await step.release(paths)
            except StudioError as error:
                answer = b"n"
                on_refusal(f"Error: the dev server was kept from changing the game. {error}")
            if word != "release":
                child.stdin.write(answer)
        return
    await child.stop()


def _read(line: bytes) -> tuple[str, list[str]]:
    match json.loads(line):
        case [str(word), list(paths)] if all(map(_is_path, paths)):
            return word, paths
    raise ValueError


def _is_path(path: object) -> bool:
    if not isinstance(path, str) or b"\0" in path.encode(errors="surrogateescape"):
        return False
    return {"", ".", ".."}.isdisjoint(path.split("/"))


def _bundles(project: Project) -> list[Scope]:
    names = output_folders(project.scripts.get(project.dev or "", ""))
    return [Scope(posixpath.join(project.root, name), BUNDLE_ENDINGS) for name in names]
