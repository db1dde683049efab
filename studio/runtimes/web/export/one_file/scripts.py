"""Prepares a script for a page that has no server. `loader/modules.js` is the other half."""

import json
import re
from urllib.parse import quote

from studio.runtimes.web.build.script_syntax import module_parts

Imports = dict[str, str]
"""For each key that stands in a file, the specifier that it replaced."""


def prepare_script(source: bytes, path: str, page_name: str, imports: Imports) -> bytes:
    """Lead a script's imports through the loader, and add them to `imports`. Its lines stay.

    `page_name` is the name that the game's page had, which the one file will not have.
    """
    pieces, done = [], 0
    quoted = json.dumps(path).replace("<", r"\u003c").replace(r"\"", r"\u0022")
    for part in module_parts(source):
        if part.kind == "specifier":
            key = f"the import {quote(part.specifier, errors='replace')} in {quote(path)}"
            imports[key] = part.specifier
            replacement = f'"{key}"'
        else:
            replacement = f"__onePage.{'meta' if part.kind == 'meta' else 'importer'}({quoted})"
        pieces += [source[done : part.start], replacement.encode()]
        done = part.end
    return with_own_address(b"".join([*pieces, source[done:]]), page_name)


def with_own_address(source: bytes, page_name: str) -> bytes:
    """Have a game that restarts by going to its page go to the one file. No script can catch it."""
    going = rb"(\blocation(?:\.href)?\s*=\s*|\blocation\.(?:assign|replace)\(\s*)"
    page = rb"""(["'`])(?:(?:\./)?%b|\./)(?=\2|[?#])""" % re.escape(page_name.encode())
    return re.sub(going + page, rb"\1location.pathname+\2", source)
