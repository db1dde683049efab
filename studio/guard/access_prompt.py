"""Puts one blocked site or path to the creator, if it may be put at all."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from studio.base.config.rules import load_rules
from studio.base.records.events import Event
from studio.base.records.questions import Choice, Question
from studio.games.access.game_access import GameAccess
from studio.games.access.game_sandbox import GameSandbox
from studio.games.access.restrictions import covers
from studio.guard import wording
from studio.guard.access_requests import asking_rules, resolve_request, would_open
from studio.guard.answers import AccessRequest, latest_answers
from studio.guard.current_access import lasting
from studio.guard.profiles import Profile


class Refusal(Exception):
    """A call was refused, and nothing ran. The text is for the model."""


class AccessPrompter:
    def __init__(
        self,
        access: GameAccess,
        get_sandbox: Callable[[], Awaitable[GameSandbox]],
        cards: Callable[[], Sequence[Event]],
        profile: Callable[[], Profile],
        require_yes: Callable[[Question], Awaitable[Choice]],
    ) -> None:
        """`require_yes` raises Refusal for anything but a yes."""
        self._access, self._get_sandbox = access, get_sandbox
        self._cards, self._profile, self._require_yes = cards, profile, require_yes
        self.is_shared = False
        """Whether the agent's commands share its sandbox, which no card can change at once."""
        self.opened_for_agent: list[AccessRequest] = []
        """What was opened for such an agent in this turn, whose repairs each start it anew."""

    def lasting(self) -> set[AccessRequest]:
        """Return what the creator has allowed for this game or for this chat."""
        return lasting(self._access.permits, dict(latest_answers(self._cards())))

    async def offerable(self, wanted: AccessRequest) -> AccessRequest:
        """Return what a card would name, or raise Refusal if none may be shown."""
        access, restrictions = self._access, self._access.restrictions()
        need = await asyncio.to_thread(resolve_request, wanted, access.game.folder, restrictions)
        if (
            need is None
            or (need.kind == "write" and self._profile().sandbox.read_only)
            # A card must show its whole target, so that can hide nothing and hold no secret.
            or wording.visible(access.mask(need.target)) != need.target
            or not await would_open(need, await self._get_sandbox())
        ):
            raise Refusal(wording.cannot_open(wanted))
        return need

    async def open(
        self,
        wanted: AccessRequest,
        reason: str,
        *,
        is_retry: bool,
        had: Sequence[AccessRequest] = (),
    ) -> list[AccessRequest]:
        """Ask if need be, and return what the creator has now allowed. Raise Refusal.

        The list is empty if it was open already.
        """
        need, game = await self.offerable(wanted), self._access.game
        rules = load_rules(game.id, game.folder)
        if need.kind == "site":
            every_time = covers(rules.targets("ask", "Domain"), need.target)
            allowed = (*rules.targets("allow", "Domain"), *self._profile().sandbox.allowed_domains)
            is_open = covers(allowed, need.target) and not is_retry
        else:
            every_time, is_open = (
                bool(asking_rules(need, self._access.restrictions())),
                False,
            )
        if need in had or (not every_time and (is_open or need in self.lasting())):
            return []
        if latest_answers(self._cards()).get(need) == "no" and not every_time:
            raise Refusal(wording.refused(need.target))
        if self.is_shared and every_time:
            raise Refusal(wording.NOT_EACH_TIME)
        question = wording.need_question(need, reason, every_time=every_time, is_retry=is_retry)
        question = wording.for_a_whole_turn(question) if self.is_shared else question
        if await self._require_yes(question) == "game":
            self._access.set_permit(need.kind, need.target, True)
        return [need]
