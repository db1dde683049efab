"""`studio quarantine`: lists what was taken out of games, or puts it back."""

import argparse
import json

from studio.cli.terminal import without_controls
from studio.sandbox.host.recovery import put_back, quarantined


def run(arguments: argparse.Namespace) -> int:
    if arguments.put_back is not None:
        path = put_back(arguments.put_back)
        print(
            json.dumps({"path": path}) if arguments.json else without_controls(f"Put back {path}.")
        )
    elif arguments.json:
        fields = ("id", "path", "created", "kept_at")
        print(
            json.dumps([{name: getattr(item, name) for name in fields} for item in quarantined()])
        )
    else:
        lines = [f"{item.id}  {item.path}" for item in quarantined()]
        print(without_controls("\n".join(lines)) or "Nothing is in quarantine.")
    return 0
