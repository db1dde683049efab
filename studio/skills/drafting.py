"""Has a model turn a chat into a skill, for the creator to review."""

import re

from studio.base.config.config_files import ConfigError
from studio.base.errors import StudioError
from studio.base.records.conversation import Message, UserSaid
from studio.base.resources import resource
from studio.models.interface import Model, Request
from studio.skills import front_matter
from studio.skills.documents import MAX_DESCRIPTION, check, key_of
from studio.skills.editing import SkillDraft

_BYTES_A_TOKEN = 3
_SPARE_TOKENS = 100
_MAX_BYTES = 120_000  # Of the chat, whatever the context, to bound the cost.
_AGAIN = UserSaid("Answer with the file alone: ---, name:, description:, ---, then the steps.")


async def draft_skill(model: Model, conversation: str) -> SkillDraft:
    """Ask for a draft, saving nothing. Raises `empty_chat`, `bad_draft` and ModelError."""
    if not conversation.strip():
        raise StudioError("This chat has nothing to make a skill from yet.", code="empty_chat")
    system = resource("prompts", "skill.md").read_text(encoding="utf-8")
    limits = await model.limits()
    free = limits.context_tokens - limits.reply_tokens - _SPARE_TOKENS
    chat = _shortened(conversation, min(_MAX_BYTES, free * _BYTES_A_TOKEN - len(system)))
    messages: list[Message] = [UserSaid(f"<chat>\n{chat}\n</chat>\nNow write the skill.")]
    for attempt in (messages, [*messages, _AGAIN]):
        reply = await model.complete(Request(system, attempt, []), lambda _: None)
        if reply.stop != "length" and (draft := _draft_in(reply.message.text)):
            return draft
    raise StudioError(
        "The model’s draft could not be read.",
        "Try again, or choose a larger model.",
        code="bad_draft",
    )


def _shortened(text: str, room: int) -> str:
    """Cut the middle out of a chat: the start says what was wanted, and the end what worked."""
    data, third = text.encode(errors="replace"), max(1, room // 3)
    if len(data) > room:
        data = data[:third] + b"\n[...]\n" + data[-2 * third :]
    return data.decode(errors="ignore")


def _draft_in(text: str) -> SkillDraft | None:
    """Find the draft in a reply, which may have a sentence before it and a code fence round it."""
    text = text.replace("\r\n", "\n")
    if not (start := re.search(r"(?m)^---[ \t]*$", text)):
        return None
    file = text[start.start() :]
    if "```" in text[: start.start()] and "\n```" in file:
        file = file.rpartition("\n```")[0]
    try:
        fields, body = front_matter.parse(file)
        name = "-".join(re.findall(r"[^\W_]+", key_of(fields.get("name", ""))))[:64].strip("-")
        draft = SkillDraft(name, fields.get("description", "")[:MAX_DESCRIPTION], body)
        check(*draft)
    except ConfigError:
        return None
    return draft
