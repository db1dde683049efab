"""Installs the Godot 4 that the tests run into .tools/godot, and leaves the system as it is.

Debian's stable releases have only Godot 3. So apt fetches Godot from the testing suite of the
system's own mirror, with all that it needs, and the packages are only unpacked.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from terminal import BootstrapError, say, succeeds

_SUITE = "forky"
_PACKAGES = "godot godot-template-release libgl1 libgl1-mesa-dri libglx-mesa0 patchelf"
_KEYS = "/usr/share/keyrings/debian-archive-keyring.gpg"
_SCRIPT = """#!/bin/sh
root="$(dirname "$(readlink -f "$0")")/../root"
libraries="$root/usr/lib/{triplet}"
export LIBGL_DRIVERS_PATH="$libraries/dri"
exec "$libraries/{loader}" --library-path "$libraries:$libraries/pulseaudio" \\
    "$root/usr/bin/{name}" "$@"
"""
_ADVICE = "Check the connection and the free disk space, or put a Godot 4 on PATH."


def is_ready(checkout: Path) -> bool:
    """Tell whether Godot is installed. Only Linux runs its tests, and needs it."""
    is_needed = sys.platform == "linux" and (checkout / "studio" / "runtimes" / "godot").exists()
    return not is_needed or (_folder(checkout) / "bin" / "godot").exists()


def install(checkout: Path) -> None:
    say("Installing the Godot that the tests run.")
    folder = _folder(checkout)
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "bin").mkdir(parents=True)
    if mirror := _debian_mirror():
        _unpack(_download(mirror, folder / "apt"), folder / "root")
        shutil.rmtree(folder / "apt")
        _make_template(folder)
        _write_script(folder, "godot")  # Last, as it marks the install as whole.
    elif found := shutil.which("godot"):
        (folder / "bin" / "godot").symlink_to(found)
    else:
        raise BootstrapError("The tests need Godot 4. Put it on PATH, then run this again.")


def _folder(checkout: Path) -> Path:
    return checkout / ".tools" / "godot"


def _debian_mirror() -> str | None:
    """Ask apt where Debian's own packages come from."""
    if not (shutil.which("apt-get") and Path(_KEYS).exists()):
        return None
    ask = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
    mirrors = subprocess.run(ask, capture_output=True, text=True, check=False).stdout.split()
    return next((each for each in mirrors if each.rstrip("/").endswith("/debian")), None)


def _download(mirror: str, folder: Path) -> list[Path]:
    for name in ("lists/partial", "archives/partial", "none"):
        (folder / name).mkdir(parents=True)
    (folder / "status").touch()
    (folder / "sources.list").write_text(f"deb [signed-by={_KEYS}] {mirror} {_SUITE} main\n")
    places = {
        "Dir::Etc::SourceList": "sources.list",
        "Dir::Etc::SourceParts": "none",
        "Dir::Etc::PreferencesParts": "none",
        "Dir::State::Lists": "lists",
        "Dir::State::Status": "status",
        "Dir::State::Extended_States": "states",
        "Dir::Cache": ".",
        "Dir::Cache::Archives": "archives",
    }
    apt = ["apt-get", "-qq", "-oDebug::NoLocking=1", "-oAPT::Sandbox::User=root"]
    apt += [f"-o{name}={folder / place}" for name, place in places.items()]
    fetch = ["install", "--download-only", "--no-install-recommends", *_PACKAGES.split()]
    if not (succeeds([*apt, "update", "--error-on=any"]) and succeeds([*apt, *fetch])):
        raise BootstrapError(f"Godot could not be fetched; the reason is above. {_ADVICE}")
    return sorted((folder / "archives").glob("*.deb"))


def _unpack(packages: list[Path], root: Path) -> None:
    for package in packages:
        if not succeeds(["dpkg-deb", "--extract", package, root]):
            raise BootstrapError(f"{package.name} could not be unpacked. {_ADVICE}")


def _make_template(folder: Path) -> None:
    """Copy the export template, and have it use the unpacked libraries wherever it is started."""
    loader, template = _loader(folder), folder / "bin" / "godot-template-release"
    shutil.copy(folder / "root/usr/bin" / template.name, template)
    patchelf = [
        str(loader),
        "--library-path",
        str(loader.parent),
        f"{folder}/root/usr/bin/patchelf",
    ]
    libraries = f"{loader.parent}:{loader.parent}/pulseaudio"
    # PulseAudio's library would look for its other half in the system's folder.
    halves = [["--add-needed", each.name] for each in loader.parent.glob("pulseaudio/*.so")]
    paths = [["--set-interpreter", str(loader)], ["--force-rpath", "--set-rpath", libraries]]
    for change in (*paths, *halves):
        if not succeeds([*patchelf, *change, template]):
            raise BootstrapError(f"Godot’s template could not be set up. {_ADVICE}")


def _loader(folder: Path) -> Path:
    return next(folder.glob("root/usr/lib/*-linux-gnu/ld-linux-*"))


def _write_script(folder: Path, program: str) -> None:
    """Write a script that starts one of the unpacked programs with the unpacked libraries."""
    loader, script = _loader(folder), folder / "bin" / program
    script.write_text(_SCRIPT.format(triplet=loader.parent.name, loader=loader.name, name=program))
    script.chmod(0o755)
