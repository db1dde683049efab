"""Estimates for one attempt at a request: how long its reply may be, and what it has cost."""

import msgspec

from studio.base.records.conversation import ModelSaid, Usage
from studio.models.dialect import ModelCall, ModelFacts, ReplyDraft
from studio.models.interface import Limits, Request
from studio.models.sizes import CHARACTERS_A_TOKEN, instructions_size, size_of


def _input_tokens(request: Request) -> int:
    return instructions_size(request.system, request.tools) + size_of(request.messages)


def longest_reply(request: Request, facts: ModelFacts, limits: Limits) -> int:
    """Allow the model's own limit, as far as the context is sure to have room for it."""
    if not facts.reply_tokens:
        return limits.reply_tokens
    thoughts = [each.thinking for each in request.messages if isinstance(each, ModelSaid)]
    taken = _input_tokens(request) + len(msgspec.json.encode(thoughts)) // CHARACTERS_A_TOKEN
    return max(limits.reply_tokens, min(facts.reply_tokens, limits.context_tokens - 2 * taken))


def usage_so_far(attempt: ModelCall, draft: ReplyDraft) -> Usage:
    """Complete the server's figures for an unfinished reply with estimates."""
    usage, prices = draft.usage, attempt.facts.prices
    asked = usage.input_tokens or _input_tokens(attempt.request)
    answered = max(usage.output_tokens, draft.characters // CHARACTERS_A_TOKEN)
    cost = asked * prices[0] + answered * prices[1] if prices and usage.cost is None else usage.cost
    return msgspec.structs.replace(usage, input_tokens=asked, output_tokens=answered, cost=cost)
