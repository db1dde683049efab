"""Makes the index.html at the top of the zip, for a game whose page has another name or place."""

import html
import posixpath
import re
from urllib.parse import quote

from studio.runtimes.web.build.source_text import Text

INDEX = "index.html"

_OPENING = re.compile(
    r"\A(?:\s|<!--.*?-->|<\?xml[^<>]*>|<!doctype[^<>]*>|<html\b[^<>]*>|<head\b[^<>]*>)*+",
    re.IGNORECASE | re.DOTALL,
)
# A base would turn a link within the page into a way out of it.
_MINDS_A_BASE = re.compile(r"""<base\s|href\s*=\s*["']?#|\blocation\.(?:href|pathname)""", re.I)


def front_page(page: str, text: Text) -> Text:
    """Return the page itself wherever that works, and otherwise one that goes straight to it."""
    folder = posixpath.dirname(page)
    if text.content and not folder:
        return text
    if not text.content or _MINDS_A_BASE.search(text.content):
        address = html.escape(quote(page))
        return Text(
            f'<!doctype html>\n<meta charset="utf-8">\n<a id="go" href="./{address}">Play</a>\n'
            "<script>location.replace(go.href + location.search + location.hash)</script>\n"
        )
    base = f'<base href="./{html.escape(quote(folder))}/">'
    return text._replace(content=_OPENING.sub(lambda opening: opening[0] + base, text.content, 1))
