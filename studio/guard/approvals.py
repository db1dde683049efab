"""Asks the creator, and waits.

Invariants:
- A card is raised and answered by the host alone. Nothing in a sandbox can reach this module.
- An answer grants no more than the card offered.
- With nobody to answer, the answer is no, at once. One that does not come in time is no as well.
"""

import asyncio
import contextlib
import secrets
from collections.abc import Callable, Collection, Iterator

from studio.base.errors import StudioError
from studio.base.records.events import ApprovalAnswered, ApprovalRequested, Event
from studio.base.records.questions import Choice, Question

MAX_ANSWER = 4000


class Approvals:
    def __init__(self, emit: Callable[[Event], None], *, attended: bool) -> None:
        self._emit, self.attended = emit, attended
        self.has_program = False
        """Whether a program answers the cards. It does not count as a person."""
        self._open: dict[str, tuple[Question, asyncio.Future[ApprovalAnswered]]] = {}
        self._seconds: float | None = None
        self._timers: list[asyncio.TimerHandle] = []
        self._unanswered: set[Question] = set()
        """What has timed out since the creator was last here. It is not waited for again."""

    @property
    def waiting(self) -> bool:
        return bool(self._open)

    def open_cards(self) -> dict[str, Question]:
        return {card: question for card, (question, _) in self._open.items()}

    def is_open(self, card: str) -> bool:
        return card in self._open

    @contextlib.contextmanager
    def waiting_at_most(self, seconds: float) -> Iterator[None]:
        """Until the block ends, close each card that goes unanswered for this long."""
        self._seconds = seconds
        for card in self._open:
            self._start_timer(card, seconds)
        try:
            yield
        finally:
            self._seconds = None
            self._unanswered.clear()
            while self._timers:
                self._timers.pop().cancel()

    async def ask(self, question: Question) -> ApprovalAnswered:
        """Raise a card and wait for its answer. Canceling withdraws the card."""
        card = secrets.token_hex(8)
        answered: asyncio.Future[ApprovalAnswered] = asyncio.get_running_loop().create_future()
        self._open[card] = (question, answered)
        try:
            self._emit(ApprovalRequested(card, question, self._seconds))
            is_heard = self.attended or (self.has_program and question.kind != "outside")
            if not is_heard or question in self._unanswered:
                self._close(ApprovalAnswered(card, "no", by="nobody"))
            elif self._seconds is not None:
                self._start_timer(card, self._seconds)
            return await answered
        finally:
            if self._open.pop(card, None):
                with contextlib.suppress(StudioError):  # Unanswered, it reads as withdrawn too.
                    self._emit(ApprovalAnswered(card, "no", by="studio"))

    def answer(
        self, card: str, choice: Choice, extras: Collection[str] = (), text: str = ""
    ) -> None:
        question, answered = self._open.get(card, (None, None))
        if question is None or answered is None or answered.done():
            raise StudioError("That question is no longer open.", code="not_open")
        offered = {option.choice for option in question.options}
        if choice not in offered or not set(extras) <= set(question.extras):
            raise StudioError("That is not one of the card’s answers.", code="bad_answer")
        is_said = question.kind == "choice" and choice != "no"
        text = text.strip().encode(errors="replace").decode() if is_said else ""
        if is_said and not 0 < len(text) <= MAX_ANSWER:
            raise StudioError(f"An answer has 1 to {MAX_ANSWER:,} characters.", code="bad_answer")
        ticked = tuple(each for each in question.extras if each in extras and choice != "no")
        self._close(ApprovalAnswered(card, choice, ticked, text=text))
        self.wait_again()

    def wait_again(self) -> None:
        """Wait once more for what has timed out, as the creator is back."""
        self._unanswered.clear()

    def _start_timer(self, card: str, seconds: float) -> None:
        self._timers.append(asyncio.get_running_loop().call_later(seconds, self._time_out, card))

    def _time_out(self, card: str) -> None:
        question, answered = self._open.get(card, (None, None))
        if question and answered and not answered.done():
            self._unanswered.add(question)
            self._close(ApprovalAnswered(card, "no", by="nobody"))

    def _close(self, answer: ApprovalAnswered) -> None:
        self._emit(answer)  # A yes that cannot be stored opens nothing.
        self._open.pop(answer.id)[1].set_result(answer)
