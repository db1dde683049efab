"""Shows a chat's events, as they happen and after a restart alike."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QBoxLayout, QPushButton, QWidget

from studio.base.records import events
from studio.chat.improve.budget import time_in_words
from studio.chat.next_steps import split_reply
from studio.games.library import Game
from studio.ui.chat.backlog import Backlog
from studio.ui.chat.cards.approval import ApprovalCard
from studio.ui.chat.cards.choice import ChoiceCard
from studio.ui.chat.cards.failure import FailureActions, failure_buttons, failure_card
from studio.ui.chat.cards.next_steps import next_steps_list
from studio.ui.chat.cards.plain import (
    bubble,
    card,
    rewound_card,
    summary_line,
)
from studio.ui.chat.cards.playtest import mark_fixed, playtest_card
from studio.ui.chat.cards.playtest_text import ASK_FOR_CHECKS, has_faults, what_to_fix
from studio.ui.chat.cards.review import review_card
from studio.ui.chat.cards.run import round_line, set_aside_card, summary_card
from studio.ui.chat.reply import ReplyText
from studio.ui.chat.scrollback import Scrollback
from studio.ui.chat.steps import StepList
from studio.ui.widgets.basic import (
    STRETCH,
    button,
    column,
    frame,
    restyle,
    row,
    set_caption,
    set_tip,
    small_button,
)
from studio.ui.widgets.text_block import TextBlock

_NUDGES = {
    "habit": "The studio asked the model to try again.",
    "unfounded": "The model spoke of work that it had not done. The studio asked it again.",
    "doubt": "The studio asked the agent to look over its work once more.",
    "repair": "Sent back to the agent to mend.",
}
_ENDINGS = {
    "canceled": "Stopped. What was finished is kept.",
    "interrupted": "The studio closed before this was finished.",
}
IS_BACK = "It is back"
_ABOUT_A_CARD = (events.ApprovalAnswered, events.Installed)


@dataclass
class _Page:
    """A run of turns, and the widgets in it that the next event may add to."""

    items: QBoxLayout
    reply: ReplyText | None = None
    last_reply: ReplyText | None = None
    """The reply that has just ended, which is hidden if it turns out to be untrue."""
    streamed: str = ""
    steps: StepList | None = None
    """The latest run of tool calls. A notice may come below it before its last result does."""
    offers: list[QPushButton] = field(default_factory=list)
    next_steps: QWidget | None = None
    under_message: QBoxLayout = field(default_factory=row)
    faults: list[QWidget] = field(default_factory=list)
    """The cards of the play-tests that found a fault, until one finds none."""
    had_checks: bool = False
    """Whether a play-test has run checks. One that then runs none shows nothing fixed."""
    failures: list[QWidget] = field(default_factory=list)
    """The cards of the turns that failed, until one is completed."""
    is_run: bool = False
    """Whether the latest turn is one of improving."""
    summary: QWidget | None = None
    """The latest turn's summary of its run, which goes if that run is continued."""


class ChatView(Scrollback):
    cap_wanted = Signal()
    page_wanted = Signal(str)
    link_chosen = Signal(str)
    fork_wanted = Signal(object)
    choice_made = Signal(str, str)
    retry_wanted = Signal()
    continue_wanted = Signal()
    agent_fix_wanted = Signal()
    model_wanted = Signal()
    put_back_wanted = Signal(str, object)
    rewind_wanted = Signal(str)
    round_wanted = Signal(str)
    undo_wanted = Signal(object)
    fix_wanted = Signal(object)
    ask_wanted = Signal(str)
    check_wanted = Signal(str, str)
    file_wanted = Signal(str, int)
    card_answered = Signal(str, str, object)
    mind_changed = Signal(object, str)
    settings_wanted = Signal(str)
    install_stop_wanted = Signal()

    def __init__(self, is_open: Callable[[str], bool], game: Game) -> None:
        """Build an empty view. `is_open` says whether a card still waits for its answer."""
        super().__init__()
        self._is_open, self._game = is_open, game
        self._cards: dict[str, ApprovalCard | ChoiceCard] = {}
        self._deadlines: dict[str, QWidget] = {}
        self._put_backs: dict[str, QPushButton] = {}
        self._quarantined: set[str] | None = None
        """The ids of what is in quarantine, once that is known."""
        self._events: list[events.Event] = []
        self._page = _Page(self.newest)
        self._backlog = Backlog(self.viewport(), self._show)

    def show_history(self, history: Sequence[events.Event], *, has_earlier: bool) -> None:
        self.start_over(has_earlier=has_earlier)
        self._events, self._cards, self._page = list(history), {}, _Page(self.newest)
        self._put_backs, self._deadlines = {}, {}
        self.welcome.setVisible(not any(isinstance(e, events.UserMessage) for e in history))
        self._backlog.replace(history)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._backlog.resume()

    def show_earlier(self, history: Sequence[events.Event], *, has_earlier: bool) -> None:
        """Insert above the view those events of `history` that precede what is shown."""
        self._backlog.finish()
        earlier = [event for event in history if event.seq < self._events[0].seq]
        newest, self._page = self._page, _Page(self.add_above(has_earlier=has_earlier))
        later = (e for e in self._events if isinstance(e, _ABOUT_A_CARD))
        for event in (*earlier, *[e for e in later if e.id not in self._cards]):
            self._show(event)
        self._withdraw_offers()
        self._events, self._page = earlier + self._events, newest

    @property
    def turns(self) -> int:
        return sum(isinstance(event, events.TurnStarted) for event in self._events)

    def ends_like(self, history: Sequence[events.Event]) -> bool:
        """Whether the view ends with the same event as `history`."""
        return self._events[-1:] == list(history[-1:])

    def add(self, event: events.Event) -> None:
        self._events.append(event)
        self.release_anchor()
        if isinstance(event, events.UserMessage):
            self.welcome.hide()
            self.follow()
        elif (
            isinstance(event, events.Notice)
            and event.quarantine_id
            and self._quarantined is not None
        ):
            self._quarantined.add(event.quarantine_id)
        self._backlog.add(event)

    def show_quarantine(self, quarantined: set[str]) -> None:
        """Update the "Put it back" buttons to the ids that are still in quarantine.

        The Safety tab and Settings can also put a file back, or delete it.
        """
        self._quarantined = quarantined
        for item, offer in self._put_backs.items():
            if offer.text() != IS_BACK:
                set_caption(
                    offer, "Put it back" if item in quarantined else "No longer in quarantine"
                )
                offer.setEnabled(item in quarantined)

    def show_progress(self, card_id: str, text: str) -> None:
        if card_id:
            self._backlog.finish()
        if isinstance(found := self._cards.get(card_id), ApprovalCard):
            found.show_progress(text)

    def _show(self, event: events.Event) -> None:
        match event:
            case events.TurnStarted():
                self._start_turn(event)
            case events.RoundStarted():
                self._supersede(round_line(event))
            case events.RoundSetAside():
                bring_back = partial(self.round_wanted.emit, event.checkpoint)
                self._supersede(set_aside_card(event, bring_back))
            case events.RunSummary():
                self._page.summary = summary_card(event)
                self._append(self._page.summary)
            case events.Checkpointed(moment="before"):
                self._offer_rewind(event.id)
            case events.Playtested():
                self._show_playtest(event)
            case events.Reviewed():
                self._append(self._review(event))
            case events.Rewound():
                self._supersede(rewound_card(event, partial(self.undo_wanted.emit, event)))
            case events.UserMessage():
                self._append(self._message(event))
            case events.Compacted():
                self._append(summary_line(event))
            case events.Dequeued(why="refused"):
                self._append(self._refused(event))
            case events.TextDelta():
                self._page.streamed += event.text
                self._write(self._page.streamed)
            case events.AssistantMessage():
                self._write(event.text)
                self._page.last_reply = self._end_reply()
            case events.Retried():
                self._show_retry(event.reason)
            case events.ToolCall():
                self._open_steps().begin(event)
            case events.ToolResult() if self._page.steps:
                self._page.steps.finish(event)
            case events.ApprovalRequested():
                self._ask(event)
            case events.ApprovalAnswered() if event.id in self._cards:
                self._show_answer(event)
            case events.Installed() if isinstance(found := self._cards.get(event.id), ApprovalCard):
                found.show_outcome(event)
            case events.Nudged() if event.reason in _NUDGES:
                self._show_nudge(event.reason)
            case events.Notice():
                self._append(self._notice(event))
            case events.TurnFinished():
                self._end_turn(event)

    def _start_turn(self, started: events.TurnStarted) -> None:
        self._withdraw_offers()
        if started.task.continues and self._page.summary:
            self._page.summary.hide()
        self._page.is_run, self._page.summary = started.task.kind == "improve", None

    def _end_turn(self, end: events.TurnFinished) -> None:
        page = self._page
        while end.status == "completed" and page.failures:
            restyle(page.failures.pop(), tone="")
        if end.status == "completed" and end.next_steps:
            page.next_steps = next_steps_list(end.next_steps, self.ask_wanted.emit)
            self._append(page.next_steps)
        elif end.error:
            if end.error.code == "no_work" and page.last_reply:
                page.last_reply.hide()
            page.failures.append(self._failure(end.error))
            self._append(page.failures[-1])
        elif end.status in _ENDINGS:
            self._append(self._cut_short(end.status))

    def _end_reply(self) -> ReplyText | None:
        """Close the reply that is being written, and return it."""
        reply, self._page.reply, self._page.streamed = self._page.reply, None, ""
        return reply

    def _show_retry(self, reason: str) -> None:
        if abandoned := self._end_reply():
            abandoned.hide()
        if reason:
            self._append(TextBlock("Note", f"{reason} Trying again.", "muted"))

    def _show_nudge(self, reason: str) -> None:
        if reason == "unfounded" and self._page.last_reply:
            self._page.last_reply.hide()
        self._supersede(TextBlock("Note", _NUDGES[reason], "muted"))

    def _open_steps(self) -> StepList:
        """Return the list of steps at the end of the page, or start one there."""
        page = self._page
        if page.steps is None or page.items.indexOf(page.steps) < page.items.count() - 1:
            page.steps = StepList()
            self._append(page.steps)
        return page.steps

    def _offer_rewind(self, checkpoint: str) -> None:
        wanted = partial(self.rewind_wanted.emit, checkpoint)
        rewind = small_button("Rewind to here", wanted, "arrow-counter-clockwise")
        self._page.under_message.addWidget(rewind)

    def _cut_short(self, status: str) -> QWidget:
        self._withdraw_offers()
        is_expected = status == "interrupted" or self._page.is_run
        self._page.offers = [button("Continue", self.continue_wanted.emit, "primary" * is_expected)]
        note = [] if self._page.summary else [TextBlock("Note", _ENDINGS[status], "muted")]
        return frame("", column(*note, row(*self._page.offers, STRETCH)))

    def _message(self, message: events.UserMessage) -> QWidget:
        under = row(STRETCH, gap=10)
        if not message.steers:
            fork = small_button(
                "New chat from here", partial(self.fork_wanted.emit, message), "git-fork"
            )
            set_tip(
                fork, "Start a new chat from just before this message. The game stays as it is."
            )
            under.addWidget(fork)
            self._page.under_message = under
        return frame("", column(bubble(message), under, gap=3))

    def _ask(self, asked: events.ApprovalRequested) -> None:
        is_open = self._is_open(asked.id)
        made: ApprovalCard | ChoiceCard
        if asked.question.kind == "choice":
            made = ChoiceCard(asked.question, is_open=is_open)
            made.answered.connect(partial(self.choice_made.emit, asked.id))
        else:
            made = ApprovalCard(asked, is_open=is_open)
            made.answered.connect(partial(self.card_answered.emit, asked.id))
            made.mind_changed.connect(partial(self.mind_changed.emit, asked))
            made.stop_wanted.connect(self.install_stop_wanted)
        self._cards[asked.id] = made
        if is_open:
            self.follow()
        self._page.items.addWidget(made)  # The step above it may still be waiting for its result.
        if is_open and asked.seconds:
            words = f"With no answer in {time_in_words(asked.seconds)}, this counts as “not now”."
            self._deadlines[asked.id] = TextBlock("Note", words, "small")
            self._append(self._deadlines[asked.id])

    def _show_answer(self, answer: events.ApprovalAnswered) -> None:
        self._cards[answer.id].show_answer(answer)
        if deadline := self._deadlines.pop(answer.id, None):
            deadline.hide()

    def _review(self, review: events.Reviewed) -> QWidget:
        actions = self._offer_fix(review.blockers or review.nits)
        if review.better_checkpoint:
            wanted = partial(self.round_wanted.emit, review.better_checkpoint)
            actions = [button("Go back to the better one", wanted), *actions]
        return review_card(review, actions)

    def _show_playtest(self, played: events.Playtested) -> None:
        self._append(made := self._playtest(played))
        if has_faults(played):
            self._page.faults.append(made)
        elif played.checks.results or not self._page.had_checks:
            while self._page.faults:
                mark_fixed(self._page.faults.pop())
        self._page.had_checks |= bool(played.checks.results)

    def _playtest(self, played: events.Playtested) -> QWidget:
        if not self._offer_fix(what_to_fix(played)) and not played.checks.results:
            ask = partial(self.ask_wanted.emit, ASK_FOR_CHECKS)
            self._page.offers = [small_button("Ask the agent to add checks", ask, "checks")]
        return playtest_card(
            played, list(self._page.offers), self.check_wanted.emit, self.file_wanted.emit
        )

    def _offer_fix(self, faults: Sequence[str]) -> list[QPushButton]:
        self._withdraw_offers()
        if faults:
            self._page.offers = [button("Fix this", partial(self.fix_wanted.emit, list(faults)))]
        return list(self._page.offers)

    def _withdraw_offers(self) -> None:
        """Hide the buttons of the previous card, which no longer fit the game."""
        while self._page.offers:
            self._page.offers.pop().hide()
        if self._page.next_steps:
            self._page.next_steps.hide()

    def _append(self, item: QWidget) -> None:
        self._page.items.addWidget(item)

    def _supersede(self, item: QWidget) -> None:
        """Append an item after which the previous card's buttons no longer apply."""
        self._withdraw_offers()
        self._append(item)

    def _write(self, text: str) -> None:
        if text.strip():
            if self._page.reply is None:
                self._page.reply = ReplyText()
                self._page.reply.link_chosen.connect(self.link_chosen)
                self._append(self._page.reply)
            self._page.reply.set_markdown(split_reply(text)[0])

    def _notice(self, notice: events.Notice) -> QWidget:
        actions = []
        if notice.quarantine_id:
            actions.append(button("Put it back", lambda: None))
            wanted = partial(self.put_back_wanted.emit, notice.quarantine_id, actions[0])
            actions[0].clicked.connect(lambda: wanted())
            self._put_backs[notice.quarantine_id] = actions[0]
            if self._quarantined is not None:
                self.show_quarantine(self._quarantined)
        if notice.better_checkpoint:
            go_back = partial(self.round_wanted.emit, notice.better_checkpoint)
            actions.append(button("Go back to the better one", go_back))
        text = notice.text.removeprefix(os.path.join(self._game.folder, ""))
        return card("warning", [TextBlock("Notice", text)], actions)

    def _refused(self, refusal: events.Dequeued) -> QWidget:
        """Build the card for a refused waiting message, with its text, which would be lost."""
        texts = [
            e.text for e in self._events if isinstance(e, events.Queued) and e.id == refusal.id
        ]
        why = TextBlock("Notice", f"A waiting message could not be sent. {refusal.detail}")
        return card(
            "warning", [why, *(TextBlock("Not sent", each, "muted") for each in texts[-1:])]
        )

    def _failure(self, failure: events.Failure) -> QWidget:
        self._withdraw_offers()
        actions = FailureActions(
            retry=self.retry_wanted.emit,
            raise_cap=self.cap_wanted.emit,
            fix_agent=self.agent_fix_wanted.emit,
            open_page=self.page_wanted.emit,
            choose_model=self.model_wanted.emit,
            open_settings=self.settings_wanted.emit,
        )
        self._page.offers = failure_buttons(failure, actions, is_run=self._page.is_run)
        return failure_card(failure, self._page.offers)
