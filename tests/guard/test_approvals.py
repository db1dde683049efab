import asyncio

import pytest

from studio.base.errors import StudioError
from studio.base.records.questions import Option, Question
from studio.guard.approvals import Approvals
from tests.support.waiting import until

QUESTION = Question(
    "packages", "Install?", "", (Option("once", "Yes"), Option("no", "No")), extras=("a.test",)
)


async def asked():
    log = []
    approvals = Approvals(log.append, attended=True)
    task = asyncio.create_task(approvals.ask(QUESTION))
    return approvals, task, (await until(lambda: log))[0].id, log


@pytest.mark.parametrize(("choice", "extras"), [("game", ()), ("once", ("b.test",))])
async def test_an_answer_cannot_grant_more_than_the_card_offered(choice, extras):
    approvals, task, card, _ = await asked()
    with pytest.raises(StudioError, match="not one of"):
        approvals.answer(card, choice, extras)
    approvals.answer(card, "once", ["a.test"])
    assert (await task).extras == ("a.test",)


async def test_a_no_opens_nothing_that_was_ticked_and_cannot_be_answered_again():
    approvals, task, card, _ = await asked()
    approvals.answer(card, "no", ["a.test"])
    with pytest.raises(StudioError, match="no longer open"):
        approvals.answer(card, "once")
    assert (await task).extras == ()


async def test_canceling_withdraws_the_card():
    approvals, task, card, log = await asked()
    task.cancel()
    await asyncio.wait([task])
    assert (log[-1].choice, log[-1].by) == ("no", "studio")
    assert not approvals.is_open(card)


async def test_with_nobody_present_the_answer_is_no():
    answer = await Approvals(lambda _: None, attended=False).ask(QUESTION)
    assert (answer.choice, answer.by) == ("no", "nobody")
