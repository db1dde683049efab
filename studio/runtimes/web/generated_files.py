"""Tells the folders that a package manager or a bundler makes from those that a person made."""

import re
from typing import TYPE_CHECKING

import msgspec

from studio.base.text import decode_text
from studio.files.folder import Folder

if TYPE_CHECKING:
    from studio.files.walk import WalkEntry

CACHES = frozenset({".vite", ".vite-temp", ".parcel-cache", ".turbo", ".next", ".pnpm-store"})
_PACKAGES_AND_CACHES = frozenset(
    {"node_modules", ".pnpm-store", ".vite", ".parcel-cache", ".turbo", "__pycache__"}
    | {".next", ".nuxt", ".svelte-kit"}
)
BUNDLE_ENDINGS = (".js", ".mjs", ".css", ".html", ".map")
_YARN_PACKAGES = ("/.yarn/cache", "/.yarn/unplugged")
INSTALLED_ENDINGS = (*(f"/{name}" for name in sorted(_PACKAGES_AND_CACHES)), *_YARN_PACKAGES)
"""How the path of a folder that `is_installed` ends."""
# A folder of one of these names may as well be the game itself. It is build output only if a
# script in the package.json beside it runs a tool that writes there by default or by a flag.
_WRITES_BY_DEFAULT = {
    "dist": r"vite build|webpack|parcel|rollup|rspack|rsbuild build|tsup|astro build",
    "build": r"react-scripts build",
    "out": r"next export",
}
_OUTPUT_FLAG = r"(?<!\S)(?i:--out-?dir|--outfile|--dist-dir|--output-path)[= ]+[\"']?(?:\./)?"
_MAX_PACKAGE_BYTES = 2**20  # Far more than any real package.json.


class _Package(msgspec.Struct):
    scripts: dict[str, object] = {}


def is_installed(name: str, path: str) -> bool:
    """Tell whether a folder holds only packages or a cache."""
    return name in _PACKAGES_AND_CACHES or f"/{path}".endswith(_YARN_PACKAGES)


def is_generated(parent: Folder, name: str, path: str) -> bool:
    """Tell whether a folder holds packages or build output."""
    if is_installed(name, path):
        return True
    return name in _WRITES_BY_DEFAULT and any(_writes_to(name, each) for each in _scripts(parent))


def output_folders(script: str) -> list[str]:
    """List the folders, beside its package.json, in which a script writes its bundles."""
    return [name for name in _WRITES_BY_DEFAULT if _writes_to(name, script)]


def _writes_to(name: str, script: str) -> bool:
    if named := re.findall(_OUTPUT_FLAG + r"([^\s/\"';&]+)", script):
        return name in named
    return bool(re.search(rf"(?<![\w.-])(?:{_WRITES_BY_DEFAULT[name]})(?!\S)", script))


def _scripts(folder: Folder) -> list[str]:
    try:
        with folder.open_file("package.json") as file:
            text = decode_text(file.read(_MAX_PACKAGE_BYTES), "strict")
        scripts = msgspec.json.decode(text, type=_Package).scripts
    except (OSError, ValueError, RecursionError, msgspec.DecodeError):
        return []
    return [script for script in scripts.values() if isinstance(script, str)]


def is_rebuilt(found: "WalkEntry") -> bool:
    """Tell whether this is packages or a cache, which a duplicate of the game can do without."""
    return found.name in CACHES or f"/{found.path}".endswith("/node_modules")
