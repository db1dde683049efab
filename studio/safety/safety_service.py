"""Gathers the state of a game's safety, and carries out the creator's answers.

Invariant: `allow` opens only what was shown, and what a card could offer at that moment.
"""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from studio.base.config.rules import add_rule, remove_rule, rules_in, rules_path, written_in
from studio.base.errors import StudioError
from studio.base.records import events
from studio.base.records.questions import Choice, Question
from studio.chat.chat import Chat
from studio.games.access.access_monitor import AGENT, PAGE
from studio.games.access.blocked_log import BlockedAccess, Role
from studio.games.access.permits import Kind
from studio.games.access.restrictions import covers
from studio.guard.access_prompt import AccessPrompter, Refusal
from studio.guard.access_requests import asking_rules
from studio.guard.answers import AccessRequest
from studio.safety.effective_policy import EffectivePolicy, policy_of
from studio.safety.open_sites import OpenSite, open_sites
from studio.sandbox import SandboxError
from studio.sandbox.host.network import Pattern
from studio.sandbox.host.recovery import Quarantined, discard, quarantined
from studio.workspace.workspace import Workspace

_NO_PERMIT: dict[Role, str] = {
    "server": "Its sites and folders are set in Settings, under MCP servers.",
    "install": "An install gets only the sites on its card.",
    "script": "A game’s scripts get no site and no other folder.",
}
_NEVER = "It stays closed: it is private, missing, or denied by a rule or the profile."


class AccessOffer(NamedTuple):
    """What can be done about a block."""

    need: AccessRequest | None = None
    """What allowing it would open, which can be the folder around a file."""
    why_not: str = ""


class SafetyService:
    def __init__(
        self,
        workspace: Workspace,
        chat: Callable[[], Chat],
        cards: Callable[[str], Sequence[events.Event]],
    ) -> None:
        """`chat` gives the one in charge of the game, and `cards` those of a chat's id."""
        self._workspace, self._chat, self._cards = workspace, chat, cards
        self._game, self._monitor = workspace.game, workspace.access.monitor

    def policy(self) -> EffectivePolicy:
        """Return the current policy. Raise StudioError for unreadable rules or profile."""
        chat = self._chat()
        return policy_of(self._workspace.access, chat.profile, self._cards(chat.id))

    def sites(self, policy: EffectivePolicy | None) -> list[OpenSite]:
        """List the open sites. With no policy nothing starts, but what runs keeps its sites."""
        for_page = (
            self._workspace.access.sites()
            if policy
            else self._workspace.access.permits.of("page_site")
        )
        return open_sites(policy, for_page, self._monitor.open_sites())

    async def quarantine(self) -> list[Quarantined]:
        """List the game's files in quarantine, latest first."""
        try:
            items = await asyncio.to_thread(quarantined)
        except (SandboxError, OSError) as error:
            raise StudioError(f"The quarantine could not be read: {error}") from None
        return [each for each in items[::-1] if Path(each.path).is_relative_to(self._game.folder)]

    async def delete(self, item: Quarantined) -> None:
        try:
            await asyncio.to_thread(discard, item.id)
        except SandboxError as error:
            raise StudioError(str(error)) from None

    async def offer(self, block: BlockedAccess, policy: EffectivePolicy) -> AccessOffer:
        """Say what allowing a blocked access would open, or why it cannot be allowed."""
        if block.role not in ("agent", "page"):
            return AccessOffer(why_not=_NO_PERMIT.get(block.role, ""))
        access_prompter = AccessPrompter(
            self._workspace.access,
            self._workspace.sandboxes.main,
            tuple,
            lambda: policy.profile,
            _never_ask,
        )
        try:
            need = await access_prompter.offerable(AccessRequest(block.kind, block.target))
        except (Refusal, SandboxError):
            return AccessOffer(why_not=_NEVER)
        if block.role == "page":
            is_open = need.target in self._workspace.access.sites()
            return AccessOffer(why_not="It is open now.") if is_open else AccessOffer(need)
        if need.kind == "site":
            each_time = covers(policy.rules.targets("ask", "Domain"), need.target)
        else:
            each_time = bool(asking_rules(need, policy.restrictions))
        if each_time:
            return AccessOffer(why_not="One of your rules has the agent ask each time.")
        return (
            AccessOffer(why_not="It is open now.") if need in policy.for_game else AccessOffer(need)
        )

    async def allow(self, block: BlockedAccess, shown: AccessRequest) -> None:
        """Allow what was `shown`, always for this game."""
        offer = await self.offer(block, self.policy())
        if offer.need != shown:
            self._monitor.notify()
            raise StudioError("That can no longer be allowed.", offer.why_not, code="bad_answer")
        self._answer("page_site" if block.role == "page" else shown.kind, shown.target, "game")

    def undoer(self, kind: Kind, target: str) -> Callable[[], None]:
        """Note what is allowed for a target now. Return a call that makes it so again."""
        access, chat, own = self._workspace.access, self._chat(), rules_path(self._game.id)
        had_permit, had_rules = target in access.permits.of(kind), written_in(own)
        cards = self._cards_about(chat, kind, target)
        answers = (
            each for each in self._cards(chat.id) if isinstance(each, events.ApprovalAnswered)
        )
        answered = [each.choice for each in answers if cards and each.id == cards[-1].id]

        def undo() -> None:
            if answered and answered[-1] in ("chat", "game"):
                chat.revise_answer(cards[-1], answered[-1])
            access.set_permit(kind, target, had_permit)
            if kind == "site":  # Closing one can change this game's rules.
                if (denial := f"Domain({target})") not in had_rules["deny"]:
                    remove_rule(own, "deny", denial)
                for text in had_rules["allow"]:
                    if target in text.lower():
                        add_rule(own, "allow", text, self._game.folder)
                self._workspace.live.rules_changed()

        return undo

    def take_back(self, need: AccessRequest) -> None:
        """Close something that the creator had allowed, from the next command on."""
        self._answer(need.kind, need.target, "no")

    def close(self, entry: OpenSite) -> str:
        """Close a site at once, also for what is running. Return a note if that took a new rule."""
        self._monitor.shut(entry.party, entry.patterns)
        if entry.span == "run":
            return ""
        if entry.party == PAGE:
            self._answer("page_site", entry.site, "no")
            return ""
        if AccessRequest("site", entry.site) in self.policy().granted:
            self._answer("site", entry.site, "no")
        own, folder, said = rules_path(self._game.id), self._game.folder, ""
        for rule in rules_in(own, folder).allow:
            if rule.kind == "Domain" and Pattern.parse(rule.target) in entry.patterns:
                remove_rule(own, "allow", rule.text)
        if any(each[:2] == (entry.site, AGENT) for each in open_sites(self.policy(), (), ())):
            add_rule(own, "deny", f"Domain({entry.site})", folder)  # Other games keep theirs.
            said = f"A new rule keeps {entry.site} closed for this game. It is in Settings, Rules."
        self._workspace.live.rules_changed()
        return said

    def _answer(self, kind: Kind, target: str, choice: Choice) -> None:
        """Record a choice, through its card if there is one, so that the chat says the same."""
        chat = self._chat()
        cards = [
            each
            for each in self._cards_about(chat, kind, target)
            if any(option.choice == choice for option in each.question.options)
        ]
        if cards and chat.approvals.is_open(cards[-1].id):
            chat.approvals.answer(cards[-1].id, choice)
        elif cards:
            chat.revise_answer(cards[-1], choice)
            return
        self._workspace.access.set_permit(kind, target, choice == "game")

    def _cards_about(self, chat: Chat, kind: Kind, target: str) -> list[events.ApprovalRequested]:
        return [
            each
            for each in self._cards(chat.id)
            if isinstance(each, events.ApprovalRequested)
            and (each.question.kind, each.question.target) == (kind, target)
        ]


async def _never_ask(question: Question) -> Choice:
    raise Refusal(question.title)
