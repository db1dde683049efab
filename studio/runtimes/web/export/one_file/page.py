"""Writes the one file.

Nothing of the game is written as markup but its doctype: files are in base64, names in escaped
JSON and credits in escaped text. So no text of a game can end an element or open a comment.
"""

import base64
import html
import json
import posixpath
import re
from collections.abc import Collection
from importlib.resources import files
from pathlib import Path

from studio.base.paths import ART_CREDITS
from studio.base.text import decode_text
from studio.files.threads import stop_if_canceled
from studio.runtimes.export_result import ONE_FILE_MARK
from studio.runtimes.web.build.script_syntax import INLINE_SCRIPT, is_code
from studio.runtimes.web.build.source_text import SCRIPTS, is_one_of, read_text
from studio.runtimes.web.export.one_file.scripts import Imports, prepare_script, with_own_address
from studio.runtimes.web.preview.fence import DISK_POLICY
from studio.runtimes.web.preview.media_types import media_type
from studio.runtimes.web.preview.source import EMPTY_FILE

_IN_WORKERS_TOO = ("files", "requests", "modules", "workers")
_IN_THE_PAGE = ("contents", "markup", "elements", "start")
_DOCTYPE = re.compile(
    r"\A(?:\s|<!--.*?-->|<\?xml[^<>]*>)*+(<!doctype[^<>]*>)", re.IGNORECASE | re.DOTALL
)
_WITHOUT_SCRIPTS = "This game needs JavaScript. Save the file, and open it in a web browser."


def write_page(folder: Path, paths: Collection[str], page: str, target: Path) -> None:
    """Write the files of `folder` into one page that opens as `page` does. Blocks.

    The empty page that a play-test needs is put beside it.
    """
    target.with_name(EMPTY_FILE).write_text(f"<!doctype html>{DISK_POLICY}<title></title>")
    doctype = _DOCTYPE.match(read_text(folder, page).content)  # Without it, layout differs.
    entries = []
    with target.open("x", encoding="utf-8", errors="replace", newline="\n") as out:
        out.write(f'{doctype[1] if doctype else ""}\n<head><meta charset="utf-8">\n')
        out.write(f"{ONE_FILE_MARK}\n{DISK_POLICY}\n<noscript>{_WITHOUT_SCRIPTS}</noscript>\n")
        for path in paths:
            if path.upper() == ART_CREDITS.upper():
                credits = html.escape(decode_text((folder / path).read_bytes()), quote=False)
                out.write(f'<template id="credits">\n{credits}</template>\n')
        for path in paths:
            stop_if_canceled()
            imports: Imports = {}
            content = base64.b64encode(_content(folder, path, page, imports)).decode()
            out.write(f'<script type="application/octet-stream">{content}</script>\n')
            entries.append({"path": path, "type": media_type(path), "imports": [*imports.items()]})
        site = json.dumps({"page": page, "files": entries}).replace("<", r"\u003c")
        out.write(f'<script type="application/json">{site}</script>\n<script>{_loader()}</script>')


def _content(folder: Path, path: str, page: str, imports: Imports) -> bytes:
    text = read_text(folder, path) if path == page or is_one_of(path, SCRIPTS) else None
    if text is None or not text.content:
        return (folder / path).read_bytes()
    # UTF-16 becomes UTF-8, and keeps the mark that tells a browser so.
    source = text.encoded() if text.is_utf8 else text.content.encode("utf-8-sig", "replace")
    name = posixpath.basename(page)
    if path != page:
        return prepare_script(source, path, name, imports)

    def prepared(script: re.Match[bytes]) -> bytes:
        if not is_code(script):
            return script[0]
        return script["tag"] + prepare_script(script["code"], path, name, imports)

    return with_own_address(INLINE_SCRIPT.sub(prepared, source), name)


def _loader() -> str:
    def joined(names: tuple[str, ...]) -> str:
        parts = (files(__package__) / "loader" / f"{name}.js" for name in names)
        return "\n".join(part.read_text("utf-8") for part in parts)

    install = f"function install(site, contentOf, textOf, baseOf) {{\n{joined(_IN_WORKERS_TOO)}}}"
    return (
        f'(() => {{"use strict";\n{install}\n{joined(_IN_THE_PAGE)}}})();\n//# sourceURL=loader\n'
    )
