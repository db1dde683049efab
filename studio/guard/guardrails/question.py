"""Puts one question to the judging model, and reads its answer. No I/O.

- The content stands between marks that are drawn at random after it was written, so it cannot end
  its own fence. The words with which a chat template ends a message are broken up in it.
- A verdict counts only under a key that nothing in the question could have supplied: if the
  content spells the usual key, this question uses a random one. The prompt holds no sample verdict.
- Anything but one clear verdict of a kind that was offered is no verdict.
"""

import json
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from string import Template
from typing import Any, Literal

from studio.base.records.conversation import Picture, ToolSpec, UserSaid
from studio.base.resources import resource
from studio.guard.guardrails.index import Stage
from studio.guard.guardrails.leak_detection import letters
from studio.models.history import encodable
from studio.models.interface import Reply, Request

Decision = Literal["allow", "deny", "rewrite", "revise"]
Task = Literal["evaluate", "transform", "criticise", "mend", "screen", "recheck"]

TOOL = "verdict"
KEY = "guardrail_verdict"

_OFFERED: dict[Task, tuple[Decision, ...]] = {
    "evaluate": ("deny", "allow"),
    "transform": ("deny", "rewrite", "allow"),
    "criticise": ("deny", "revise", "allow"),
    "mend": ("deny", "rewrite"),
    "screen": ("deny", "allow"),
    "recheck": ("deny", "allow"),
}
_TEMPLATE_WORD = re.compile(r"(?<=<)(?=[|｜]|/?s>|(?:start|end)_of_turn>)|(?<=\[)(?=/?INST\])")
_JOINER = "\u2060"


@dataclass(frozen=True)
class JudgedContent:
    """What a guardrail judges."""

    stage: Stage
    text: str
    tool: str = ""
    pictures: Sequence[Picture] = ()
    criticism: str = ""
    is_part: bool = False


@dataclass(frozen=True)
class GuardrailVerdict:
    decision: Decision
    text: str = ""
    """The reply, the new content or the feedback."""


class GuardrailQuestion:
    def __init__(self, instructions: str, task: Task, content: JudgedContent) -> None:
        self._offered = _OFFERED[task]
        quoted = (instructions, content.tool, content.text, content.criticism)
        fresh = f"verdict_{secrets.token_hex(4)}"
        self._key = fresh if letters(KEY) in letters(" ".join(quoted)) else KEY
        # What is written in a picture cannot be searched, and a model may print it out.
        self._printed_key = fresh if content.pictures else self._key
        mark, sections = secrets.token_hex(6), _sections()
        system = Template(sections[""]).substitute(
            stage=sections[content.stage],
            task=sections[task],
            mark=mark,
            key=self._printed_key,
            instructions=instructions,
        )
        fenced = {"tool": content.tool, "content": content.text, "criticism": content.criticism}
        blocks = [
            f"<{name}-{mark}>\n{_TEMPLATE_WORD.sub(_JOINER, text)}\n</{name}-{mark}>"
            for name, text in fenced.items()
            if text or name == "content"
        ]
        blocks += [sections["part"]] * content.is_part + [sections["last"]]
        said = UserSaid("\n\n".join(blocks), tuple(content.pictures))
        self.request = Request(system, [said], [self._spec()])

    def verdict_in(self, reply: Reply) -> GuardrailVerdict | None:
        """Read the verdict from a reply. Return None unless it holds one clear verdict."""
        said = reply.message
        if said.calls:
            found = {
                self._read(call.arguments, self._key) if call.name == TOOL else None
                for call in said.calls
            }
            return found.pop() if len(found) == 1 else None
        text = re.sub(r"(?s)^\s*<think>.*?(</think>|$)", "", said.text)
        return self._read(text[text.find("{") : text.rfind("}") + 1], self._printed_key)

    def _spec(self) -> ToolSpec:
        properties = {
            self._key: {"type": "string", "enum": list(self._offered)},
            "text": {"type": "string", "description": "Needed with every verdict but allow."},
        }
        schema = {"type": "object", "properties": properties, "required": [self._key]}
        return ToolSpec(TOOL, "Give your verdict on the content.", schema)

    def _read(self, written: str, key: str) -> GuardrailVerdict | None:
        given = _object_in(written)
        if given.get("name") == TOOL:  # The whole call, printed.
            inner = given.get("arguments", given.get("parameters"))
            given = inner if isinstance(inner, dict) else _object_in(str(inner))
        word, text = str(given.get(key)).strip().lower(), given.get("text")
        decision = next((each for each in self._offered if each == word), None)
        if decision is None:
            return None
        if decision == "allow":
            return GuardrailVerdict(decision)
        if decision == "rewrite" and isinstance(text, dict):
            text = json.dumps(text, ensure_ascii=False)
        text = encodable(text) if isinstance(text, str) else ""
        text = re.sub(rf"(?<=[<\[]){_JOINER}", "", text)
        return GuardrailVerdict(decision, text) if text.strip() or decision == "deny" else None


def _object_in(written: str) -> dict[str, Any]:
    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            raise ValueError("A key is there twice.")
        return dict(pairs)

    try:
        # Small models put real line breaks inside strings.
        found = json.loads(written, strict=False, object_pairs_hook=once_each)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


@cache
def _sections() -> dict[str, str]:
    """Load the prompt's frame under "", and each stage's and task's words under its name."""
    page = resource("prompts", "guardrail_cases.md").read_text(encoding="utf-8")
    cases = re.findall(r"(?m)^## (\w+)\s+(.+)", page)
    return {"": resource("prompts", "guardrail.md").read_text(encoding="utf-8"), **dict(cases)}
