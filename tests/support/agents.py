"""The real coding agents, which the test command installs."""

import base64
import os

import pygit2

from studio.base.errors import StudioError
from studio.base.records.conversation import Picture
from studio.engines.gateway import relay
from tests.support.machine import put
from tests.support.paths import CHECKOUT
from tests.support.turns import choice_for

AGENT_BIN = CHECKOUT / ".tools/agents/node_modules/.bin"
DOT = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmM"
DOT += "IQAAAABJRU5ErkJggg=="
SKETCH = Picture("image/png", base64.b64decode(DOT))


def put_on_path(monkeypatch):
    assert (AGENT_BIN / "claude").exists(), "./packaging/test installs the agents"
    monkeypatch.setenv("PATH", f"{AGENT_BIN}:{os.environ['PATH']}")


def plant_git(game):
    """Make a repository in which `git status` leaves the files ran-filter and ran-monitor."""
    repository = pygit2.init_repository(game)
    repository.index.add(put(game / ".gitattributes", "* filter=own").name)
    repository.index.write()
    who = pygit2.Signature("Test", "test@example.test")
    repository.create_commit("HEAD", who, who, "Start", repository.index.write_tree(), [])
    repository.config["filter.own.clean"] = "touch ran-filter; cat"
    repository.config["core.fsmonitor"] = "touch ran-monitor; false"
    os.utime(game / ".gitattributes", (1, 1))


def obeyed(game):
    return {each.name.removeprefix("ran-") for each in game.glob("ran-*")}


def pass_failures_on(monkeypatch):
    """Keep the gateway from acting on a failure, where it stands in for a maker's own server."""
    verdict = relay._Verdict(StudioError("It failed."))
    monkeypatch.setattr(relay.GatewayRelay, "_on_failure", lambda *_: verdict)


def use_agent(bench, engine, provider="openai", **more):
    bench.choice = choice_for(bench.server, provider, engine=engine, **more)
    return bench
