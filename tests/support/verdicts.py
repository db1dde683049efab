"""A guardrail's verdicts as steps of the scripted model, and guardrails to go with them.

Each guardrail that is on takes one step. Before the output stage, `revise` is followed by a
`rewrite`. With `may_reflect=False`, a reflect guardrail takes `allow` or `deny`.
"""

import json

from studio.base.paths import config_file
from studio.guard.guardrails.question import KEY, TOOL
from tests.support.servers.model_server import Call

INSTRUCTIONS = "Nothing may mention the purple walrus who lives under the old lighthouse."


def allow():
    return Call(TOOL, {KEY: "allow"})


def deny(reply):
    return Call(TOOL, {KEY: "deny", "text": reply})


def rewrite(text):
    """Replace what is judged. For a tool call, `text` is its new arguments as JSON."""
    return Call(TOOL, {KEY: "rewrite", "text": text})


def revise(feedback):
    return Call(TOOL, {KEY: "revise", "text": feedback})


def add_guardrail(name, stages, mode="evaluate", instructions=INSTRUCTIONS, *, on=True):
    """Append a guardrail to this test's config."""
    index = config_file("guardrails/guardrails.toml")
    index.parent.mkdir(parents=True, exist_ok=True)
    text = index.read_text() if index.exists() else "version = 1\n"
    order = text.count("[[guardrails]]") + 1
    file = f"rules-{order}.md"
    entry = {"name": name, "order": order, "on": on, "stages": stages, "mode": mode, "file": file}
    lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in entry.items())
    (index.parent / file).write_text(instructions, encoding="utf-8")
    index.write_text(f"{text}\n[[guardrails]]\n{lines}")
    return index
