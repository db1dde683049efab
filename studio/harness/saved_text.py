"""Decodes a game's file so that an edit can be saved in the same encoding.

The agent's file tools, the editor and the renaming of assets all read through this module, so they
see a file alike. It cannot call a library, as the harness runs with the standard library alone.
"""

import contextlib
from typing import NamedTuple

# The mark of UTF-32 begins as that of UTF-16 does, so it comes first.
_MARKED = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")
# ISO-8859-1 takes any bytes and gives them back unchanged, so no old code page is ever damaged.
_FORMS = [("\ufeff".encode(each), each) for each in _MARKED]
_FORMS += [(b"", each) for each in ("utf-8", "windows-1252", "iso-8859-1")]


class SavedText(NamedTuple):
    """A file's text. `mark + text.encode(encoding)` gives back its very bytes."""

    text: str
    encoding: str
    mark: bytes


def decode_saved(data: bytes) -> SavedText | None:
    """Decode a text file. Return None for a binary one."""
    for mark, encoding in _FORMS:
        if data.startswith(mark):
            with contextlib.suppress(UnicodeDecodeError):
                text = data[len(mark) :].decode(encoding)
                return None if "\0" in text else SavedText(text, encoding, mark)
    return None
