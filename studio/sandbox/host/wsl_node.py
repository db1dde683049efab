"""Node.js inside WSL, where games' scripts run. Each call raises SetupProblem without a WSL."""

import asyncio
import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

from ..errors import SetupProblem
from ..windows import wsl
from ..windows.session import WslSession, ask_once

_NPM_SETTINGS = ("registry", "strict_ssl", "cafile")


def forget_distribution() -> None:
    """Have the next start of WSL look again for it and for its distributions."""
    wsl.forget()


async def find_node() -> tuple[str | None, bool]:
    """Return what `node --version` says, or None; and whether npm is there."""
    return await asyncio.to_thread(_find_node)


async def archive_platform() -> str:
    """Name the official archive that fits: "linux-x64" or "linux-arm64"."""
    return str(await asyncio.to_thread(ask_once, "node_platform"))


async def install_node(archive: Path) -> None:
    """Unpack an official Linux archive, .tar.gz or .tar.xz, to the head of the sandbox's PATH.

    Raises SandboxError, and keeps what was there, unless the Node in it starts.
    """
    await asyncio.to_thread(_install, archive)


def ask_toolchain(argv: Sequence[str]) -> list[str]:
    """Run a program in WSL and return its lines, or none if it fails. Blocks.

    npm gets the creator's Windows settings.
    """
    with contextlib.closing(WslSession()) as session:
        given = {name.lower(): value for name, value in os.environ.items()}
        names = (f"npm_config_{name}" for name in _NPM_SETTINGS)
        env = {name: given[name] for name in names if name in given}
        settings = given.get("npm_config_userconfig") or os.path.expanduser("~/.npmrc")
        with contextlib.suppress(SetupProblem):
            if os.path.isfile(settings):
                env["npm_config_userconfig"] = session.distribution.inside(settings)
        return list(session.call("ask", argv=argv, env=env, path=session.distribution.path))


def _find_node() -> tuple[str | None, bool]:
    with contextlib.closing(WslSession()) as session:
        linux, lines = session.distribution, []
        if node := linux.programs.get("node"):
            lines = session.call("ask", argv=[node[0], "--version"], env={}, path=linux.path)
        return (lines[0] if lines else None), "npm" in linux.programs


def _install(archive: Path) -> None:
    with contextlib.closing(WslSession()) as session:
        session.begin("install_node", archive=session.distribution.inside(archive)).result()
    WslSession().close()  # So that the new programs are known.
