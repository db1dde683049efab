"""Joins the files of `page/` and of `controller/`, each into one script."""

import functools
import json
from collections.abc import Mapping
from importlib.resources import files
from typing import Literal

_PARTS = {
    "page": "faults chance clock animations observers codecs loading sound canvas shapes webgl "
    "input pointer devices state controls layout text pose probe recorded replay_input replay",
    "controller": "link input verbs replay check survey orders",
}


def script_of(folder: Literal["page", "controller"], settings: Mapping[str, object]) -> str:
    # Without a name of its own, the browser would count its lines as the page's.
    given = json.dumps(settings)
    return f'((settings) => {{"use strict";\n{_source(folder)}\n}})({given});\n//# sourceURL=probe'


@functools.cache
def _source(folder: str) -> str:
    parts = (files(__package__) / folder / f"{part}.js" for part in _PARTS[folder].split())
    return "\n".join(part.read_text("utf-8") for part in parts)
