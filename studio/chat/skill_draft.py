"""Has a chat's model draft a skill from it."""

from collections.abc import Callable

from studio.base.errors import StudioError
from studio.base.records.events import Compacted
from studio.chat.markdown import as_markdown
from studio.chat.store.chat_store import ChatStore
from studio.chat.turn.metering import MeteredModel
from studio.engines.model_keys import ModelKeys
from studio.engines.selection import model_for
from studio.guard.guardrail_filter import as_model_sees
from studio.guard.guardrails import load_guardrails
from studio.skills.skills import SkillDraft, draft_skill


async def draft_from_chat(
    store: ChatStore, chat: str, keys: ModelKeys, mask: Callable[[str], str]
) -> SkillDraft:
    session, history = store.sessions.get(chat), as_model_sees(store.since_summary(chat))
    if session.model is None or not history:
        raise StudioError("This chat has nothing to learn from yet.", code="empty")
    summaries = [each.summary for each in history if isinstance(each, Compacted)]
    conversation = mask("\n".join([*summaries, as_markdown(session.name, history)]))
    model = MeteredModel(
        await model_for(session.model, keys), session.model, store.sessions, chat, None
    )
    try:
        draft = await draft_skill(model, conversation)
        text = f"{draft.name}\n{draft.description}\n{draft.body}"
        outcome = await load_guardrails().apply("output", text, model, may_reflect=False)
    finally:
        await model.close()
    if outcome.denied or outcome.text != text:
        raise StudioError(outcome.reply or "A guardrail withheld that draft.", code="withheld")
    return draft
