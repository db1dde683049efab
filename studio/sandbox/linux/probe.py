"""Proves a new sandbox with a real process, before anything else runs in it."""

from ..errors import SandboxError
from ..probe import run_probe
from ..runner import SandboxRunner
from .problems import problem_from

# An allowed write; a denied read; a denied write; no route to any network; the filter in force.
_SCRIPT = """
true > /dev/shm/probe && printf 'writes '
[ -e "$1" ] || printf 'hides '
{ true > /probe; } 2> /dev/null || printf 'denies '
{ read -r heading; read -r route; } < /proc/net/route || printf 'isolates '
while read -r key value; do
  [ "$key$value" = Seccomp:2 ] && printf filters
done < /proc/self/status
"""
_EXPECTED = "writes hides denies isolates filters"


async def prove(runner: SandboxRunner, hidden: str) -> None:
    try:
        output, errors = await run_probe(runner, ["/bin/sh", "-c", _SCRIPT, "probe", hidden])
    except SandboxError as error:
        raise problem_from(str(error)) from None
    if output != _EXPECTED:
        found = f"{output!r} {errors}"
        raise problem_from(f"The probe did not find the sandbox in force. It said: {found}")
