"""Decodes a game's file so that an edit can be saved in the same encoding.

The agent's file tools, the editor and the renaming of assets all read through this module, so they
see a file alike.
"""

import codecs
from typing import NamedTuple

LIBRARY = "charset_normalizer"
"""The one package that the harness needs beyond the standard library."""

# ISO-8859-1 takes any bytes and gives them back unchanged, so no old code page is ever damaged.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


class SavedText(NamedTuple):
    """A file's text. `mark + text.encode(encoding)` gives back its very bytes."""

    text: str
    encoding: str
    mark: bytes


def decode_saved(data: bytes) -> SavedText | None:
    """Decode a text file. Return None for a binary one."""
    from charset_normalizer import from_bytes  # Late, as it adds over half to a tool's start.

    # With no sample to judge, it goes by the mark and then by what decodes. Given one, it takes
    # some valid UTF-8 for a code page.
    found = from_bytes(
        data, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if found is None or "\0" in (text := str(found)):
        return None
    encoding = codecs.lookup(found.encoding).name
    if encoding in ("utf-16", "utf-32"):  # These would write in this computer's byte order.
        encoding += "-le" if data.startswith(codecs.BOM_LE) else "-be"
    return SavedText(text, encoding, "\ufeff".encode(encoding) if found.bom else b"")
