"""What the creator sees when a model waits, refuses, or says what is not so."""

from PySide6.QtGui import QDesktopServices

from studio.models import explanations
from tests.support.servers import model_errors
from tests.support.servers.model_server import Wait
from tests.support.waiting import until


async def test_a_wait_counts_down_and_can_be_stopped(talker, server):
    server.steps = [Wait(130)]
    await talker.say("go")
    await talker.sees("Trying again in 2 min")
    first = talker.words()
    await until(lambda: "Trying again in 2 min" in talker.words() != first)
    await talker.click("Stop")
    await talker.turn_ends()
    assert "Trying again in" not in talker.words()


async def test_a_failure_opens_the_page_on_which_it_is_mended(talker, server, monkeypatch):
    opened, page = [], "https://router.example/privacy"
    monkeypatch.setitem(explanations._PAGES, ("127.0.0.1", "privacy"), page)
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: not opened.append(url.toString()))
    server.steps = [model_errors.PRIVACY]
    await talker.say("go")
    await talker.sees("Your privacy settings")
    await talker.click("Open that page")
    assert opened == [page]


async def test_a_false_claim_and_unmarked_thinking_do_not_stay_in_the_chat(talker, server):
    server.steps = ["I have built your castle.", "A musing.\n</think>\nThat is beyond me."]
    await talker.say("go")
    await talker.sees("nothing has changed")
    shown = talker.words()
    assert [each in shown for each in ("castle", "musing", "beyond me")] == [False, False, True]
