"""Tells a game's protected names, and deletes folders that a sandboxed process has used."""

from ..protection.names import is_protected, is_quarantined
from ..protection.safe_dirs import remove_tree

__all__ = ["is_protected", "is_quarantined", "remove_tree"]
