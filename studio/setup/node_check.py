"""Whether there is a Node.js that today's game tools run on. Yarn and pnpm are fetched unasked."""

import asyncio
import contextlib
import re
import shutil
import sys
from collections.abc import Mapping

from studio.base.concurrency import together
from studio.npm.node_download import ABOUT, download_node
from studio.sandbox import SandboxError
from studio.sandbox.host.outside.trusted import run_trusted
from studio.sandbox.host.search_path import toolchain_path
from studio.sandbox.host.system_packages import Manager, install_fix, system_manager
from studio.setup.problems import Problem, Progress, Remedy, ReportProgress

LEAST_NPM = 8  # Older ones rewrite today's lock files.
_ANSWER_SECONDS = 30
_ONLY = "Only games with packages need it; all others work."

# Debian and Ubuntu are left out of the first choice: their Node.js is years too old for Vite.
_PACKAGES: Mapping[Manager, tuple[str, ...]] = {
    "apt": ("nodejs", "npm"),
    "dnf": ("nodejs", "npm"),
    "pacman": ("nodejs", "npm"),
    "zypper": ("nodejs-default", "npm-default"),
    "brew": ("node",),
}


def is_recent(version: tuple[int, int]) -> bool:
    """Whether Vite runs on this Node.js: 20.19 and later of that line, or 22.12 and later."""
    return (20, 19) <= version < (21, 0) or version >= (22, 12)


async def find_node_problem() -> Problem | None:
    try:
        node, npm = await _versions()
    except SandboxError:
        return None  # Node lives inside WSL, and the sandbox's own problem comes first.
    if node is None:
        code, title = "node_missing", "Node.js isn’t installed yet"
        why = "Node.js installs a game’s packages and runs its scripts."
    elif not is_recent(node):
        code, title = "node_too_old", "Node.js is too old for today’s game tools"
        why = f"This computer has {node[0]}.{node[1]}; they need 20.19, or 22.12 and newer."
    elif npm is None:
        code, title = "package_manager_missing", "npm isn’t installed yet"
        why = "npm installs a game’s packages, and fetches Yarn or pnpm for a game that uses one."
    elif npm[0] < LEAST_NPM:
        code, title = "package_manager_too_old", "npm is too old"
        why = f"This computer has npm {npm[0]}, which is too old for today’s games."
    else:
        return None
    return Problem("node", code, title, f"{why} {_ONLY}", _remedies(code.endswith("missing")))


async def _download(report: ReportProgress) -> None:
    await download_node(lambda text, done: report(Progress(text, done)))


def _remedies(is_missing: bool) -> tuple[Remedy, ...]:
    download = Remedy("Download Node.js", action=_download, about=ABOUT)
    manager = system_manager()
    if not is_missing or manager is None or manager not in _PACKAGES:
        return (download,)
    packaged = Remedy(*install_fix(manager, "Install it for me", *_PACKAGES[manager]))
    return (download, packaged) if manager == "apt" else (packaged, download)


async def _versions() -> tuple[tuple[int, int] | None, tuple[int, int] | None]:
    if sys.platform == "win32":
        from studio.sandbox.host.wsl_node import find_node

        text, has_npm = await find_node()
        return _parsed(text or ""), (LEAST_NPM, 0) if has_npm else None
    path = await asyncio.to_thread(toolchain_path)
    node, npm = await together(_version_of("node", path), _version_of("npm", path))
    return node, npm


async def _version_of(name: str, path: str) -> tuple[int, int] | None:
    lines: list[str] = []
    if program := shutil.which(name, path=path):
        with contextlib.suppress(OSError):
            async with asyncio.timeout(_ANSWER_SECONDS):
                if await run_trusted([program, "--version"], lines.append, path=path) == 0:
                    return next(filter(None, map(_parsed, lines)), None)
    return None


def _parsed(text: str) -> tuple[int, int] | None:
    found = re.match(r"v?([0-9]{1,4})\.([0-9]{1,4})\.", text.strip())
    return (int(found[1]), int(found[2])) if found else None
