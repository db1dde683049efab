"""A Mac made of stand-ins, on which the real backend runs."""

import sys
from functools import partial
from pathlib import Path

from studio.sandbox import macos
from studio.sandbox.local import Platform
from studio.sandbox.macos.backend import MacBackend
from studio.sandbox.macos.layout import MACOS, MacDisk
from studio.sandbox.macos.machine import Mac
from studio.sandbox.macos.watcher.processes import Processes
from studio.sandbox.policy.base_policy import linux_layout
from tests.sandbox.macos import darwin
from tests.support.machine import put

_FOLDERS = [str(Path(__file__).parent), str(Path(macos.__file__).parent)]
_PYTHON = [sys.executable, "-I", "-S", "-c"]
_WATCHER = (
    f"import sys; sys.path += {_FOLDERS}; import darwin; from watcher import processes, watch; "
    "watch.serve(processes.Processes(darwin))"
)
_ENFORCER = f"import sys; sys.path += {_FOLDERS}; import sandbox_exec; sandbox_exec.main()"

ENFORCES = f'exec {" ".join(_PYTHON)} "{_ENFORCER}" "$@"'
ENFORCES_NOTHING = 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"'


def platform(folder, script=ENFORCES, library=darwin):
    """`script` is the shell text of its sandbox-exec, or None if it has none."""
    if script:
        put(folder / "sandbox-exec", f"#!/bin/sh\n{script}\n", 0o755)
    files = MACOS._replace(system=linux_layout().system, disk=partial(MacDisk, str))
    parts = [*_PYTHON, _WATCHER], Processes(library), str(folder / "short"), files
    mac = Mac(str(folder / "sandbox-exec"), *parts)
    return Platform(mac.layout, partial(MacBackend, mac))
