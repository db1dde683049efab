"""Cuts PySide6 down to what the studio loads.

A binary names the libraries and modules that it loads, in plain text, on all three systems. So
what is kept is whatever the studio's imports and the wanted plugins name, and so on.
"""

import re
from pathlib import Path

from installers.plan import files_in, remove

_MODULE = re.compile(rb"PySide6\.Qt([A-Z]\w+)")
_LIBRARY = re.compile(rb"Qt6?([A-Z]\w+)\.(?:so|dll|framework)")
_PLUGINS = re.compile(
    r"platforms/(lib)?q(xcb|wayland|offscreen|cocoa|windows)\.|imageformats/(?!(lib)?qpdf)"
    r"|platforminputcontexts/(?!(lib)?qtvirtual)|wayland-[\w-]*(client|shell-integration)/"
    r"|(iconengines|platformthemes|styles|tls|xcbglintegrations)/"
)
_ALWAYS = re.compile(
    r"(__init__|_config|_git_pyside_version)\.py|support/.*\.py|(lib)?pyside6\.abi3\..*"
    r"|(msvcp|vcruntime|concrt)140[^/]*|opengl32sw\.dll|lib/libicu[^/]*"
    r"|(libexec/)?QtWebEngineProcess(\.exe)?|resources/.*|translations/qtwebengine_locales/.*"
)
# Chromium's developer tools and translations. It falls back on en-US.
_NEVER = re.compile(r"devtools_resources|\.debug\.|locales/(?!en-US)")


def modules_used(source: Path) -> set[str]:
    found = (_MODULE.findall(path.read_bytes()) for path in source.rglob("*.py"))
    return {name.decode() for names in found for name in names}


def prune(pyside: Path, modules: set[str]) -> None:
    parts: dict[str, list[Path]] = {}
    kept: list[Path] = []
    for path in files_in(pyside):
        name = path.relative_to(pyside).as_posix().removeprefix("Qt/")
        if _NEVER.search(name):
            continue
        if _ALWAYS.fullmatch(name) or _PLUGINS.match(name.partition("plugins/")[2]):
            kept.append(path)
        elif module := re.fullmatch(r"Qt(\w+)\.(abi3\.so|pyd)", name):
            parts.setdefault(f"module {module[1]}", []).append(path)
        elif library := _LIBRARY.match(name.removeprefix("lib/").removeprefix("lib").encode()):
            parts.setdefault(f"library {library[1].decode()}", []).append(path)
    for name in modules:
        kept += parts.pop(f"module {name}")
    for path in kept:  # It grows as it is read.
        if path.suffix not in (".py", ".pak", ".dat", ".bin"):
            content = path.read_bytes()
            for kind, pattern in (("module", _MODULE), ("library", _LIBRARY)):
                for found in set(pattern.findall(content)):
                    kept += parts.pop(f"{kind} {found.decode()}", [])
    remove(*set(files_in(pyside)).difference(kept))
    for folder in sorted(pyside.rglob("*"), reverse=True):
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()
