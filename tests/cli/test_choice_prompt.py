"""A plan's card at a terminal."""

import pytest

from studio.cli import approval_prompt
from studio.guard.approvals import Approvals
from studio.guard.wording import plan_question


@pytest.mark.parametrize(("typed", "said"), [("1", "Build it"), ("No Cats", "No Cats"), ("", "")])
async def test_a_choice_is_answered_by_number_in_words_or_not_at_all(monkeypatch, typed, said):
    async def read(prompt):
        assert all(words in prompt for words in ("• A cat", "1. Build it", "“Not now”"))
        return typed

    monkeypatch.setattr(approval_prompt, "_read", read)
    approvals = Approvals(lambda event: prompter(event), attended=True)
    prompter = approval_prompt.ApprovalPrompter(approvals)
    assert (await approvals.ask(plan_question(["A cat"]))).text == said
