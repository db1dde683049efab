"""Takes PySide's hook out of Python's imports."""

import builtins


def remove_import_hook() -> None:
    """Undo the hook by which PySide offers `from __feature__ import`, which we never use.

    It reads each imported module's source, which is slow. If two threads import at once, it can
    also make pydantic import itself in a circle, so that a model's client fails to load.
    Call it once PySide has been imported.
    """
    builtins.__import__ = vars(builtins).get("__orig_import__", builtins.__import__)
