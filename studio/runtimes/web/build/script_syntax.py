"""Tells a script's imports and comments from text that only looks like them."""

import contextlib
import functools
import json
import re
from typing import TYPE_CHECKING, Literal, NamedTuple

from studio.runtimes.web.build.source_text import PAGES, SCRIPTS, is_one_of

if TYPE_CHECKING:
    from tree_sitter import Language, Node

INLINE_SCRIPT = re.compile(
    rb"<!--.*?(?:-->|\Z)|(?P<tag><script\b[^>]*+>)(?P<code>.*?)(?=</script|\Z)", re.I | re.DOTALL
)
"""Finds a page's scripts, and its comments so as to pass over them. See `is_code`."""

_TYPE = re.compile(rb"""\stype\s*=\s*["']?([^\s"'>]+)""", re.IGNORECASE)
_MAY_IMPORT = re.compile(rb"""\bimport\s*[.("']|\bfrom\s*["']""")
_MODULE_PARTS = """
(import_statement source: (string) @specifier)
(export_statement source: (string) @specifier)
(call_expression function: (import) @call)
(meta_property "import") @meta
"""


class ModulePart(NamedTuple):
    start: int
    end: int
    kind: Literal["specifier", "call", "meta"]
    """A static import's address with its quotes, the keyword of `import()`, or `import.meta`."""
    specifier: str = ""


def module_parts(source: bytes) -> list[ModulePart]:
    """List, in their order, the parts of a script that depend on where it is loaded from."""
    if not _MAY_IMPORT.search(source):
        return []
    found = _capture(source, _MODULE_PARTS)
    parts = [ModulePart(*node.byte_range, "call") for node in found.get("call", ())]
    parts += [ModulePart(*node.byte_range, "meta") for node in found.get("meta", ())]
    for node in found.get("specifier", ()):
        text = source[node.start_byte + 1 : node.end_byte - 1].decode(errors="replace")
        with contextlib.suppress(ValueError):
            text = json.loads(f'"{text}"')
        parts.append(ModulePart(*node.byte_range, "specifier", text))
    return sorted(parts)


def imports_in(path: str, text: str) -> list[str]:
    """List what a script, or each script of a page, imports statically."""
    scripts = [source := text.encode(errors="replace")]
    if is_one_of(path, PAGES):
        scripts = [each["code"] for each in INLINE_SCRIPT.finditer(source) if is_code(each)]
    return [part.specifier for each in scripts for part in module_parts(each) if part.specifier]


def is_code(found: re.Match[bytes]) -> bool:
    """Whether a match of `INLINE_SCRIPT` is JavaScript, and not a comment or data."""
    kind = _TYPE.search(found["tag"] or b"")
    return bool(found["tag"]) and (not kind or kind[1].lower().endswith((b"module", b"script")))


def without_comments(path: str, text: str) -> str:
    """Remove the comments of a script, a page or a style sheet."""
    source = text.encode(errors="replace")
    if is_one_of(path, SCRIPTS):
        source = _without_comments(source)
    elif is_one_of(path, PAGES):
        source = INLINE_SCRIPT.sub(_part_without_comments, source)
    elif is_one_of(path, (".css",)):
        source = re.sub(rb"(?s)/\*.*?(?:\*/|\Z)", b" ", source)
    return source.decode(errors="replace")


def _part_without_comments(found: re.Match[bytes]) -> bytes:
    if is_code(found):
        return found["tag"] + _without_comments(found["code"])
    return found[0] if found["tag"] else b""


def _without_comments(source: bytes) -> bytes:
    comments = sorted(n.byte_range for n in _capture(source, "(comment) @it").get("it", ()))
    starts, ends = [0, *(end for _, end in comments)], [*(start for start, _ in comments), None]
    return b" ".join(source[start:end] for start, end in zip(starts, ends, strict=True))


def _capture(source: bytes, query: str) -> dict[str, list["Node"]]:
    from tree_sitter import Parser, Query, QueryCursor

    tree = Parser(_language()).parse(source)
    return QueryCursor(Query(_language(), query)).captures(tree.root_node)


@functools.cache
def _language() -> "Language":
    import tree_sitter_javascript
    from tree_sitter import Language

    return Language(tree_sitter_javascript.language())
