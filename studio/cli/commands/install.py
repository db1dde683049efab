"""`studio install`: installs a game's packages."""

import argparse
import shlex

from studio.base.errors import StudioError
from studio.cli.open_workspace import workspace_at
from studio.cli.terminal import run_until_stopped, without_controls, write_out
from studio.npm.registries import is_allowed
from studio.workspace.workspace import Workspace

_NEXT_STEPS = {
    "lock_outdated": "Run it again with --update-lock to let the lock file be rewritten.",
    "site_blocked": "To allow a site, run it again with --allow-domain HOST.",
}


def run(arguments: argparse.Namespace) -> int:
    return run_until_stopped(_run(arguments))


async def _run(arguments: argparse.Namespace) -> int:
    try:
        async with workspace_at(arguments.folder) as workspace:
            done = await _install(workspace, arguments)
    except StudioError as error:
        next_step = _NEXT_STEPS.get(error.code, error.next_step)
        raise StudioError(error.message, next_step, code=error.code) from None
    _say(done)
    return 0


async def _install(workspace: Workspace, arguments: argparse.Namespace) -> str:
    folder, packages = workspace.game.folder, workspace.packages
    try:
        plan = await packages.plan_install(folder, update_lock=arguments.update_lock)
    except StudioError as error:
        if error.code == "no_manifest" and not packages.are_needed(folder):
            return error.message
        raise
    allowed = arguments.allow_domain or []
    if unasked := [host for host in plan.other_hosts if not is_allowed(host, allowed)]:
        flags = shlex.join(word for host in unasked for word in ("--allow-domain", host))
        raise StudioError(
            f"This game takes packages from outside your registry: {', '.join(unasked)}.",
            f"To allow that, run it again with {flags}.",
            code="site_not_allowed",
        )
    return await workspace.install(plan, allowed, _say)


def _say(line: str) -> None:
    write_out(without_controls(line).encode(errors="replace") + b"\n")
