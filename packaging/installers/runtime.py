"""A real Python that runs from any folder, taken from conda-forge's packages."""

import asyncio
import json
import re
import shutil
from pathlib import Path

from terminal import BootstrapError

from installers import macho
from installers.plan import CHECKOUT, GLIBC, MACOS, PYTHON, Target, files_in, remove, run

_ASSUMED = {
    "linux": {"__unix": "0", "__linux": "4", "__glibc": GLIBC},
    "darwin": {"__unix": "0", "__osx": MACOS},
    "win32": {"__win": "10"},
}
# The system's own must be used (its graphics drivers need its libgcc), or nothing left needs them.
_UNWANTED_PACKAGES = re.compile(
    r"ca-certificates|tzdata|ucrt|libgcc.*|libstdcxx.*|libgomp|_openmp_mutex|vcomp14|vc"
    r"|ld_impl.*|zstd|libpython|tk|readline|ncurses|libnsl|libxcrypt"
)
# What needs a terminal or a screen, which no hook has; what Python 3.13 drops; its own tests.
_UNWANTED_MODULES = re.compile(
    r"_?tkinter|turtle(demo)?|idlelib|readline|_?curses(_panel)?|nis|_?crypt|lib2to3|ensurepip"
    r"|test|_test\w+|_ctypes_test|_?xx\w+|config-3|__pycache__|site-packages"
)
_SHARED_LIBRARY = re.compile(r"lib/(?!libpython)[^/]+\.(so[.\d]*|dylib)|(Library/bin/)?[^/]+\.dll")


def fetch(target: Target) -> list[Path]:
    """Fetch and unpack the newest Python of our series, so that a build has its fixes."""
    try:
        return asyncio.run(_fetch(target, CHECKOUT / ".tools/conda" / target.conda))
    except Exception as error:  # The library's errors have no common base.
        raise BootstrapError(f"Python could not be fetched from conda-forge: {error}") from error


async def _fetch(target: Target, cache: Path) -> list[Path]:
    import rattler
    from rattler.package_streaming import download_and_extract

    assumed = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in _ASSUMED[target.system].items()
    ]
    records = await rattler.solve(
        ["conda-forge"],
        [f"python {PYTHON}.* *_cpython"],
        platforms=[target.conda, "noarch"],
        virtual_packages=assumed,
    )
    folders = []
    for record in records:
        if not _UNWANTED_PACKAGES.fullmatch(record.name.normalized):
            folder, partial = cache / record.sha256.hex()[:16], cache / "partial"
            if not folder.exists():
                remove(partial)
                await download_and_extract(rattler.Client(), record.url, partial, record.sha256)
                partial.rename(folder)
            folders.append(folder)
    return folders


def lay_out(target: Target, packages: list[Path], root: Path) -> None:
    for package in packages:
        for entry in json.loads((package / "info/paths.json").read_bytes())["paths"]:
            if place := _place(target, entry["_path"]):
                copy = root / place
                copy.parent.mkdir(parents=True, exist_ok=True)
                remove(copy)
                shutil.copy(package / entry["_path"], copy, follow_symlinks=False)
                if (old := entry.get("prefix_placeholder")) and not copy.is_symlink():
                    _set_prefix(target, copy, old.encode(), entry.get("file_mode") == "binary")
    if target.system == "linux":
        libraries = (path for path in files_in(root) if ".so" in path.suffixes)
        run("strip", "--strip-debug", root / target.python, *libraries)


def _place(target: Target, path: str) -> str | None:
    if path in (target.python, "pythonw.exe"):
        return path
    if _SHARED_LIBRARY.fullmatch(path):
        return path.removeprefix("Library/bin/")  # Windows looks beside the program.
    for folder in (f"{target.library}/lib-dynload/", f"{target.library}/", "DLLs/"):
        if path.startswith(folder):
            module = re.split(r"[./]", path.removeprefix(folder))[0]
            is_unwanted = _UNWANTED_MODULES.fullmatch(module) or path.endswith((".pyc", ".orig"))
            return None if is_unwanted else path
    return None


def _set_prefix(target: Target, file: Path, old: bytes, is_binary: bool) -> None:
    """Replace the build folder that is compiled into a file.

    Python finds its own files from where it is. The folder compiled in is only where OpenSSL
    looks for settings and certificates, and zoneinfo for zones: it must be one that only root
    can write, and never the folder of a build.
    """
    if target.system == "win32":
        return
    content = file.read_bytes()
    if is_binary:
        new = b"/private/etc" if target.system == "darwin" else b"/usr"  # Its ssl/cert.pem exists.
        content = re.sub(
            re.escape(old) + rb"[^\0]*",
            lambda found: found[0].replace(old, new).ljust(len(found[0]), b"\0"),
            content,
        )
        content = macho.signed_again(content)  # The build runs this Python before it signs the app.
    else:
        content = content.replace(old, b"/usr")
    file.write_bytes(content)
