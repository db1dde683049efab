"""Parses the Markdown of replies.

Invariant: a reply loads nothing and cannot fake a button. Markup stays as it was typed, a picture
is only its description, and a link leads only to a web page and always shows its real site.
"""

import functools
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_core import StateCore
    from markdown_it.token import Token

_MAX_ADDRESS = 600  # All of it must fit the dialog that asks before it is opened.
_TICK_BOX = re.compile(r"\[([ xX])\] +")


@functools.cache
def reply_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False, "breaks": True})
    parser.enable(["table", "strikethrough"]).disable("reference")
    parser.core.ruler.push("links", _make_links_plain)
    parser.core.ruler.push("tick_boxes", _mark_tick_boxes)
    return parser


def links_in(tokens: Sequence["Token"]) -> list[str]:
    parts = (part for token in tokens for part in token.children or ())
    return list(dict.fromkeys(str(p.attrs["href"]) for p in parts if p.type == "link_open"))


def _make_links_plain(state: "StateCore") -> None:
    """Name the site after each link. Leave only the words of other links, and of pictures."""
    from markdown_it.token import Token

    for token in (each for each in state.tokens if each.children):
        parts, site = [], ""
        for part in token.children or ():
            if part.type == "image":
                parts.append(Token("text", "", 0, content=part.content))
            elif part.type == "link_open":
                site = _site_of(str(part.attrs["href"]))
                parts += [part] if site else []
            elif part.type == "link_close":
                is_shown = part.markup == "autolink"
                named = Token("text", "", 0, content="" if is_shown else f" ({site})")
                parts += [part, named] if site else []
            else:
                parts.append(part)
        token.children = parts


def _site_of(address: str) -> str:
    """Return the site of a web page. It is empty for any other address."""
    try:
        parts = urlsplit(address)
    except ValueError:
        return ""
    is_page = parts.scheme in ("http", "https") and len(address) <= _MAX_ADDRESS
    return (parts.hostname or "") if is_page and not parts.username else ""


def _mark_tick_boxes(state: "StateCore") -> None:
    """Give each item of a checklist the class for which Qt draws a box."""
    for item, words in zip(state.tokens, state.tokens[2:], strict=False):
        if item.type == "list_item_open" and words.children:
            first = words.children[0]
            if first.type == "text" and (box := _TICK_BOX.match(first.content)):
                first.content = first.content[box.end() :]
                item.attrSet("class", "unchecked" if box[1] == " " else "checked")
