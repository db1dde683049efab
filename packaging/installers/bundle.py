"""The folder that every installer carries: Python, with the studio and its libraries in it."""

import asyncio
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from python_packages import UNPACK_BINDINGS
from terminal import BootstrapError, say

from installers import libraries, notices, qt, runtime
from installers.plan import CHECKOUT, FILES, NAME, PYTHON, Plan, Target, own_target, remove, run
from studio.art.install import install_library
from studio.base.errors import StudioError
from studio.npm.registries import Registries, registry_address
from studio.workspace.editing.syntax import LANGUAGES

_SYSTEM_NAMES = {"linux": "Linux", "darwin": "Darwin", "win32": "Windows"}
# The libraries with compiled parts, which a wrong cut would break. Some would do without, slowly.
_MUST_LOAD = """ssl sqlite3 ctypes lzma bz2 uuid pyexpat aiohttp msgspec pygit2 watchfiles qtawesome
    tree_sitter tree_sitter_bash tree_sitter_javascript PIL._imaging charset_normalizer
    aiohttp._http_parser multidict._multidict yaml._yaml"""
_LOAD_LEXERS = """
from studio.workspace.editing.syntax import LANGUAGES, syntax_of
for suffixes in LANGUAGES.values():
    list(syntax_of("a." + suffixes.split()[0]).lines("a = 1"))
"""
USE_PRUNED_LIBRARIES = """
import io, zipfile
from PIL import Image
from studio.pictures.film import MakeGif
from studio.pictures.qt import gif
from studio.workspace.assets.names import names_in_zip
drawing = b'<svg viewBox="0 0 9 9"><rect width="%d" height="9" fill="red"/></svg>'
assert Image.open(io.BytesIO(gif.run(MakeGif([drawing % 3, drawing % 6], 10)))).n_frames == 2
assert names_in_zip([zipfile.ZipInfo("hero.png")]) == ["hero.png"]
"""


def build_wheel(checkout: Path, folder: Path) -> Path:
    run(sys.executable, "-Im", "hatchling", "build", "-t", "wheel", "-d", folder, folder=checkout)
    return next(folder.glob("*.whl"))


def assemble(plan: Plan, wheel: Path) -> Path:
    target, root = plan.target, plan.work / "app"
    site = root / target.library / "site-packages"
    say(f"Fetching Python {PYTHON} and the libraries for {target.name}.")
    packages = runtime.fetch(target)
    runtime.lay_out(target, packages, root)
    _install(target, wheel, site)
    shutil.copy(FILES / "playpen_start.py", site)
    qt.prune(site / "PySide6", qt.modules_used(site / "studio"))
    libraries.prune_lexers(site / "pygments/lexers", LANGUAGES)
    libraries.prune_fonts(site / "qtawesome/fonts")
    libraries.prune_pillow(site)
    libraries.prune_chardet(site)
    if target.system == "linux":
        libraries.strip_debugging_data(site)
    notices.write(root / "NOTICES.txt", site, packages)
    say("Fetching the art library.")
    add_art_library(site)

    say("Compiling the byte code.")
    python = root / target.python
    if plan.is_native:
        run(python, "-IBc", UNPACK_BINDINGS)
    else:
        runtime.lay_out(own_target(), runtime.fetch(own_target()), plan.work / "python")
        python = plan.work / "python" / own_target().python
    # Unchecked, as an installer need not keep a file's time. Shipped scripts are data, not code.
    options = ["-qf", "-j0", "--invalidation-mode=unchecked-hash", "-x", r"studio[/\\]resources"]
    run(python, "-IBm", "compileall", *options, "-s", root, root / target.library)
    for path in (root, *root.rglob("*")):  # Whatever the builder's umask is.
        if not path.is_symlink():
            path.chmod(0o755 if path.is_dir() or path.stat().st_mode & 0o100 else 0o644)
    return root


def add_art_library(site: Path) -> None:
    (folder := site / "studio/resources/art").mkdir()
    registries = None
    if npm := shutil.which("npm"):  # On Windows the studio itself would look for it in WSL.
        named = subprocess.run([npm, "config", "get", "registry"], capture_output=True, text=True)
        if address := registry_address(named.stdout):
            registries = Registries(address, {}, "")
    try:
        asyncio.run(install_library(lambda *_: None, registries, folder))
    except StudioError as error:
        raise BootstrapError(str(error)) from None


def prove(python: Path, launcher: Path) -> None:
    """Start the finished bundle, which only the system that it is for can do."""
    modules = [f"PySide6.Qt{name}" for name in sorted(qt.modules_used(CHECKOUT / "studio"))]
    run(python, "-IBc", f"import {', '.join([*modules, *_MUST_LOAD.split()])}")
    run(python, "-IBc", _LOAD_LEXERS)
    run(python, "-IBc", USE_PRUNED_LIBRARIES)
    run(launcher, "--version")


def locked_for(target: Target) -> list[str]:
    """List the lock's pins for a target. pip would judge their markers by this system."""
    pins = map(Requirement, (CHECKOUT / "packaging/run.lock").read_text().splitlines())
    return [f"{pin.name}{pin.specifier}" for pin in pins if _applies(pin, target)]


def _applies(requirement: Requirement, target: Target) -> bool:
    facts = {
        "sys_platform": target.system,
        "platform_system": _SYSTEM_NAMES[target.system],
        "platform_machine": target.machine,
        "os_name": "nt" if target.system == "win32" else "posix",
        "python_version": PYTHON,
        "python_full_version": f"{PYTHON}.99",
        "extra": "",
    }
    return requirement.marker is None or requirement.marker.evaluate(facts)


def _install(target: Target, wheel: Path, site: Path) -> None:
    pip = [sys.executable, "-Im", "pip", "install", "-qq", "--no-deps", "--no-compile"]
    pip += ["--no-input", "--disable-pip-version-check", "--only-binary=:all:"]
    pip += [f"--python-version={PYTHON}", *(f"--platform={tag}" for tag in target.wheel_tags)]
    run(*pip, "--target", site, wheel, *locked_for(target))
    # These hold paths of the machine that builds.
    remove(site / "bin", site / "Scripts", *site.glob("*.dist-info/direct_url.json"))

    # The lock also has what builds the wheel.
    unused = {
        canonicalize_name(each.name): each for each in metadata.distributions(path=[str(site)])
    }
    wanted = [NAME]
    while wanted:
        if package := unused.pop(canonicalize_name(wanted.pop()), None):
            needs = map(Requirement, package.requires or ())
            wanted += [need.name for need in needs if _applies(need, target)]
    for package in unused.values():
        remove(*(site / top for top in {file.parts[0] for file in package.files or ()} - {".."}))
