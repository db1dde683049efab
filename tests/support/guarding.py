"""Rules and profiles, as a person would write them."""

import json

from studio.base.config.rules import rules_path
from studio.base.paths import config_file
from studio.base.records import events
from tests.support.machine import put


def set_rules(game_id=None, **lists):
    put(rules_path(game_id), "".join(f"{k} = {json.dumps(v)}\n" for k, v in lists.items()))


def make_profile(text, name="mine", env=None):
    put(config_file(f"profiles/{name}/profile.toml"), text)
    if env is not None:
        put(config_file(f"profiles/{name}/.env"), env)
    return name


def questions(bench):
    return [each.question for each in bench.of(events.ApprovalRequested)]
