"""Tells protected names and secret paths, and deletes folders that a run has used."""

import os

from ..protection.names import is_protected, is_quarantined
from ..protection.safe_dirs import remove_tree
from .locations import locations

__all__ = ["is_protected", "is_quarantined", "remove_tree", "secret_paths"]


def secret_paths() -> list[str]:
    """List the host's paths that no run can read or change, whether or not they exist."""
    from ..policy.secret_paths import known_secrets
    from ..windows.secrets import profile_secrets

    on_unix = known_secrets([os.path.expanduser("~")], os.environ)
    return [*locations(), *(each.path for each in on_unix), *dict(profile_secrets(os.environ))]
