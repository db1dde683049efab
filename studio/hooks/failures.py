"""Why each script's last run failed, for Settings to show. Losing a note does no harm."""

import contextlib
import hashlib
import os
from pathlib import Path

from studio.base.paths import data_folder
from studio.hooks.index import HookScript
from studio.sandbox import SandboxError

_VERSION = "1"


def note(script: HookScript, why: str) -> None:
    with contextlib.suppress(OSError, SandboxError):
        _file(script).write_bytes(why.encode(errors="replace"))


def forget(script: HookScript) -> None:
    with contextlib.suppress(OSError, SandboxError):
        _file(script).unlink()


def last(script: HookScript) -> str:
    with contextlib.suppress(OSError, SandboxError):
        return _file(script).read_bytes().decode(errors="replace")
    return ""


def _file(script: HookScript) -> Path:
    digest = hashlib.sha256(os.fsencode(script.path)).hexdigest()
    return data_folder("hook-failures", _VERSION) / digest
