"""Where coding agents keep their sign-ins and sessions. On Windows the calls block.

There the homes lie inside WSL: Codex needs locks, links and sockets that a Windows drive lacks.
"""

import contextlib
import os
import shutil
from pathlib import Path

from ..errors import SandboxError
from . import interpreter
from .locations import locations, make_private_folder


def agent_home(name: str) -> Path:
    """Return an agent's home, made if missing. Raises SetupProblem if WSL cannot start."""
    home, on_host = _place() / name, _on_host() / name
    if on_host.is_dir() and not home.exists():  # An earlier version kept it on the drive.
        make_private_folder(str(home.parent))
        with contextlib.suppress(OSError):  # At worst the agent signs in again, or starts afresh.
            shutil.move(on_host, home)
    return Path(make_private_folder(str(home)))


def agent_homes() -> list[Path]:
    """List every home that can be reached."""
    places = [_on_host()]
    with contextlib.suppress(SandboxError):
        places.append(_place())
    return [home for place in dict.fromkeys(places) for home in place.glob("*") if _is_folder(home)]


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _on_host() -> Path:
    return Path(locations().data, "agents")


def _place() -> Path:
    if not interpreter.through_wsl():
        return _on_host()
    from ..windows.session import distribution

    linux = distribution()
    return Path(linux.outside(f"{linux.data}/agents"))
