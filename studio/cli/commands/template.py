"""`studio template`: writes a hook or a handler to start from."""

import argparse

from studio.cli.terminal import complain
from studio.guard.profiles import load_profile
from studio.hooks.editing import create
from studio.hooks.index import index_path


def run(arguments: argparse.Namespace) -> int:
    profile = None if arguments.profile is None else load_profile(arguments.profile).name
    script = create(arguments.kind, arguments.name, profile)
    print(script.path, flush=True)
    complain(f"The {script} is on. It is listed in {index_path(profile)}.")
    return 0
