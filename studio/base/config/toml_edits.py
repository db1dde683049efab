"""Helps to change a TOML file in place, so that a person's comments and spelling stay."""

from collections.abc import Iterable


def editable(text: str) -> str:
    """Give the text plain spaces, as `read_toml` does, and one line end for an entry to follow."""
    return text.replace("\xa0", " ").rstrip("\n") + "\n"


def key_in(table: Iterable[str], key: str) -> str:
    """Return the lower-case `key` as the table spells it, or as it is if the table lacks it."""
    return next((each for each in table if each.lower() == key), key)
