"""Finds what must be readable for the programs on PATH to run, and no more.

Nothing that lies in an untrusted place (a game, a writable root) has a say: not a PATH entry there,
and not a link there.
"""

import os
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from .paths import Disk, Resolved, inside, join, links_in, parent

# Beside the `bin` of an installation lies the rest of it. A `bin` is taken for part of one only
# when the folder above it holds one of the marks, so ~/project/bin does not open ~/project/lib.
_INSTALLATION_MARKS = ("lib/node_modules", "pyvenv.cfg", "conda-meta", "include", "libexec")
_INSTALLATION_PARTS = ("bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg")


class _Manager(NamedTuple):
    """A version manager, whose shims on PATH start programs that it keeps elsewhere."""

    on_path: str
    variable: str
    parts: tuple[str, ...]


_MANAGERS = {
    "pyenv": _Manager(
        "shims", "PYENV_ROOT", ("libexec", "bin", "versions", "version", "plugins", "pyenv.d")
    ),
    "volta": _Manager("bin", "VOLTA_HOME", ("tools", "layout.v3", "layout.v4")),
    "asdf": _Manager("shims", "ASDF_DATA_DIR", ("installs", "plugins", "bin", "lib")),
}

_SHARED = ("/", "/tmp", "/var/tmp", "/run", "/private/tmp", "/private/var/tmp")

# Too large to search for links at every start, and the distribution's links stay in its folders.
_DISTRIBUTION_BINS = {"/usr/bin", "/usr/sbin", "/bin", "/sbin"}


class Toolchains:
    def __init__(
        self,
        path: str,
        environ: Mapping[str, str],
        *,
        disk: Disk,
        homes: tuple[str, ...],
        is_system: Callable[[str], bool],
        is_untrusted: Callable[[str], bool],
    ) -> None:
        self.readable: dict[str, Resolved] = {}
        self.variables: dict[str, str] = {}
        self._disk = disk
        self._shared = {*_SHARED, *(join(home, ".local") for home in homes)}
        self._homes, self._is_system, self._is_untrusted = homes, is_system, is_untrusted
        self._searched: set[str] = set(_DISTRIBUTION_BINS)
        for entry in path.split(":"):
            if entry.startswith("/") and not entry.rstrip("/").endswith("node_modules/.bin"):
                self._open_bin(entry)
                self._open_manager(entry.rstrip("/"), environ)
                self._open_user_packages(entry.rstrip("/"))

    def open(self, path: str) -> Resolved | None:
        """Open one file or folder, if it exists and may be trusted."""
        found = self._disk.resolve(path)
        steps = (found.real, *(link for link, _ in found.links))
        if found.kind == "missing" or self._too_wide(found.real):
            return None
        if any(map(self._is_untrusted, steps)):
            return None
        if not all(map(self._is_system, steps)):
            self.readable[path] = found
        return found

    def _too_wide(self, folder: str) -> bool:
        return folder in self._shared or any(inside(home, folder) for home in self._homes)

    def _open_bin(self, path: str) -> None:
        folder = self.open(path)
        if folder is None or folder.kind != "dir" or folder.real in self._searched:
            return
        self._searched.add(folder.real)
        for part in self._installation(folder.real):
            self.open(part)
        for link in links_in(folder.real):
            self._open_program(link)

    def _open_program(self, link: str) -> None:
        found = self._disk.resolve(link)
        if found.kind != "file" or self._is_system(found.real):
            return
        if not os.access(found.real, os.X_OK) or not self.open(link):
            return
        before, mark, after = found.real.partition("/node_modules/")
        if mark:
            names = after.split("/")
            self.open(before + mark + "/".join(names[: 2 if after.startswith("@") else 1]))
        elif any(self._installation(parent(found.real))):
            self._open_bin(parent(found.real))

    def _installation(self, folder: str) -> Iterator[str]:
        prefix = parent(folder)
        if not folder.endswith("/bin") or self._too_wide(prefix) or self._is_system(prefix):
            return
        if any(os.path.exists(join(prefix, mark)) for mark in _INSTALLATION_MARKS):
            yield from (join(prefix, part) for part in _INSTALLATION_PARTS)

    def _open_user_packages(self, entry: str) -> None:
        """Open the packages of `pip install --user`, whose scripts are files and not links."""
        base = parent(entry)
        if entry.endswith("/.local/bin") and os.path.isdir(f"{base}/lib"):
            for name in os.listdir(f"{base}/lib"):
                if name.startswith("python") and self.open(f"{base}/lib/{name}/site-packages"):
                    self.variables["PYTHONUSERBASE"] = base

    def _open_manager(self, entry: str, environ: Mapping[str, str]) -> None:
        root, _, last = entry.rpartition("/")
        for name, manager in _MANAGERS.items():
            named = root.endswith(f"/.{name}") or environ.get(manager.variable) == root
            if named and last == manager.on_path and self.open(entry):
                self.variables[manager.variable] = root
                for part in manager.parts:
                    self.open(join(root, part))
