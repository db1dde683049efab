"""Tells a game's protected names, and deletes folders that a sandboxed process has used."""

from ..protection.names import is_protected
from ..protection.safe_dirs import remove_tree

__all__ = ["is_protected", "remove_tree"]
