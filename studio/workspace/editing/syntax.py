"""Tells which parts of a text are keywords, comments and so on, a line at a time."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from pygments.lexer import Lexer

Kind = Literal["comment", "keyword", "string", "number", "name"]

# Pygments can guess from a name, but then reads every installed package's metadata.
LANGUAGES = {
    "javascript": "js mjs cjs",
    "jsx": "jsx",
    "typescript": "ts mts cts",
    "tsx": "tsx",
    "json": "json gltf tmj ldtk webmanifest",
    "html": "html htm vue svelte",
    "xml": "xml svg tmx",
    "css": "css",
    "scss": "scss",
    "markdown": "md",
    "gdscript": "gd",
    "ini": "ini cfg godot tscn tres",
    "glsl": "glsl vert frag gdshader",
    "wgsl": "wgsl",
    "python": "py",
    "lua": "lua",
    "csharp": "cs",
    "toml": "toml",
    "yaml": "yaml yml",
    "bash": "sh",
}
_NESTING = ("html", "markdown")  # They hold other languages, so a line's place matters.
_KINDS: dict[str, Kind] = {
    "Token.Comment": "comment",
    "Token.Keyword": "keyword",
    "Token.Operator.Word": "keyword",
    "Token.Generic.Heading": "keyword",
    "Token.Generic.Subheading": "keyword",
    "Token.Literal.String": "string",
    "Token.Literal.Number": "number",
    **{f"Token.Name.{each}": "name" for each in ("Tag", "Builtin", "Function", "Class")},
}


class Line(NamedTuple):
    spans: tuple[tuple[int, int, Kind], ...]
    """The start, length and kind of each part, counted in UTF-16 units."""
    ends_plainly: bool
    """Whether it ends outside any comment or string."""


class Syntax:
    def __init__(self, lexer: "Lexer", language: str) -> None:
        self._lexer = lexer
        self.can_resume = language not in _NESTING
        """Whether reading may start at a line that follows one that ends plainly."""

    def lines(self, text: str) -> Iterator[Line]:
        """Yield each line of the text. No work is done ahead."""
        spans, at = list[tuple[int, int, Kind]](), 0
        for _, token, value in self._lexer.get_tokens_unprocessed(text + "\n"):
            kind = _kind_of(token)
            for number, part in enumerate(value.split("\n")):
                if number:
                    yield Line(tuple(spans), kind is None)
                    spans, at = [], 0
                length = len(part.encode("utf-16-le", "surrogatepass")) // 2
                if kind and length:
                    spans.append((at, length, kind))
                at += length


def syntax_of(path: str) -> Syntax | None:
    """Load the syntax for a file's name, if it has a known one. Blocks."""
    suffix = path.rpartition(".")[2].lower()
    for language, suffixes in LANGUAGES.items():
        if suffix in suffixes.split():
            from pygments.lexers import get_lexer_by_name

            return Syntax(get_lexer_by_name(language), language)
    return None


@cache
def _kind_of(token: object) -> Kind | None:
    return next((kind for name, kind in _KINDS.items() if str(token).startswith(name)), None)
