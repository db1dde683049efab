"""`studio plan`: prints a game's plan, with each feature's status."""

import argparse

import msgspec

from studio.cli.open_workspace import workspace_at
from studio.cli.terminal import run_until_stopped, without_controls, write_out
from studio.workspace.plan.status import read_plan
from studio.workspace.plan.text import describe_plan


def run(arguments: argparse.Namespace) -> int:
    return run_until_stopped(_run(arguments))


async def _run(arguments: argparse.Namespace) -> int:
    async with workspace_at(arguments.folder) as workspace:
        features = await read_plan(workspace)
    if arguments.json:
        listed = [{"title": e.title, "check": e.check, "status": e.status} for e in features]
        write_out(msgspec.json.encode({"features": listed}) + b"\n")
    else:
        write_out(without_controls(describe_plan(features)).encode(errors="replace") + b"\n")
    return 0
