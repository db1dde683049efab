"""What is being built, for which system and where; and how a recipe runs its tools."""

import platform
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import NamedTuple

from terminal import BootstrapError, succeeds

from studio import __version__ as VERSION

CHECKOUT = Path(__file__).resolve().parents[2]
FILES = Path(__file__).resolve().parent / "files"
NAME = "playpen-studio"
ID = "local.playpen.studio"  # Shaped like a domain, as systems require; the project has none.
PYTHON = "3.11"
GLIBC = "2.34"  # This and the next are the oldest that Qt's wheels run on.
MACOS = "14.4"
DESCRIPTION = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))["project"][
    "description"
]


class Target(NamedTuple):
    name: str
    system: str
    """As `sys.platform`."""
    machine: str
    """As `platform.machine()`."""
    conda: str
    wheel_tags: tuple[str, ...]

    @property
    def library(self) -> str:
        """The standard library's folder in a bundle."""
        return "Lib" if self.system == "win32" else f"lib/python{PYTHON}"

    @property
    def python(self) -> str:
        return "python.exe" if self.system == "win32" else f"bin/python{PYTHON}"


def _manylinux(machine: str) -> tuple[str, ...]:
    minors = range(int(GLIBC.partition(".")[2]), 16, -1)
    return (*(f"manylinux_2_{minor}_{machine}" for minor in minors), f"manylinux2014_{machine}")


TARGETS = {
    each.name: each
    for each in (
        Target("linux-x86_64", "linux", "x86_64", "linux-64", _manylinux("x86_64")),
        Target("macos-arm64", "darwin", "arm64", "osx-arm64", ("macosx_14_0_arm64",)),
        Target("windows-x86_64", "win32", "AMD64", "win-64", ("win_amd64",)),
    )
}


class Plan(NamedTuple):
    target: Target
    work: Path
    quick: bool

    @property
    def is_native(self) -> bool:
        return self.target == own_target()

    def product(self, ending: str) -> Path:
        return self.work / f"{NAME}-{VERSION}-{self.target.name}{ending}"


def own_target() -> Target:
    for target in TARGETS.values():
        if (target.system, target.machine) == (sys.platform, platform.machine()):
            return target
    raise BootstrapError(
        f"There is no installer for {sys.platform} on {platform.machine()}, only for "
        f"{', '.join(TARGETS)}. Install the wheel there."
    )


def run(*command: str | Path, folder: Path | None = None) -> None:
    if not succeeds(command, folder=folder):
        raise BootstrapError(f"{Path(command[0]).name} failed; the reason is above.")


def output_of(*command: str | Path) -> str:
    """Run a tool and return its output, whatever its status."""
    return subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8").stdout


def filled(template: str, **values: str) -> str:
    """Read a template in `files/`, with each @NAME@ replaced."""
    text = (FILES / template).read_text("utf-8")
    for name, value in {"VERSION": VERSION, "DESCRIPTION": DESCRIPTION, **values}.items():
        text = text.replace(f"@{name}@", value)
    return text


def put(path: Path, content: str | bytes, *, program: bool = False) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    path.chmod(0o755 if program else 0o644)
    return path


def remove(*paths: Path) -> None:
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
