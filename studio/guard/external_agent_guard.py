"""The guard's part for an agent whose commands all share the one sandbox that it runs in.

A step can only be allowed or refused. What is open was settled when the agent started, but for
sites, which open until its turn ends. Invariant: no step is allowed under rules that have been
tightened since then.
"""

from collections.abc import Mapping, Sequence

from studio.base.errors import StudioError
from studio.games.access.game_access import GameAccess
from studio.games.access.restrictions import ApprovedOverlay, Restrictions, targets_of
from studio.guard.access_prompt import Refusal
from studio.guard.access_requests import request_behind
from studio.guard.answers import AccessRequest
from studio.guard.profiles import profile_environment
from studio.guard.tool_guard import MAX_CARDS, ToolGuard, ToolIntent
from studio.sandbox import ProcessSandbox, Violation


class ExternalAgentGuard:
    def __init__(self, tool_guard: ToolGuard, access: GameAccess, sandbox: ProcessSandbox) -> None:
        self._tool_guard, self._access, self._sandbox = tool_guard, access, sandbox
        self._prompter = tool_guard.access_prompter
        self._prompter.is_shared = True
        self._at_start = (Restrictions(), ApprovedOverlay())
        self._opened = self._prompter.opened_for_agent
        self._open_sites(self._opened)
        self._lasting: set[AccessRequest] = set()
        """Opened since it started, for longer than the turn. The creator can take these back."""
        self.has_failed = False
        """Whether a step has failed."""

    async def current_access(self) -> tuple[ApprovedOverlay, Mapping[str, str]]:
        """Return the overlay and the environment to start the agent with, and remember them."""
        profile = await self._tool_guard.refresh()
        self._at_start = (self._access.restrictions(), self._tool_guard.overlay())
        return self._at_start[1], profile_environment(profile)

    async def admit(self, intent: ToolIntent) -> None:
        """Judge a step. Raise Refusal; or StudioError, which must end the agent."""
        await self._tool_guard.admit(intent)
        (restrictions, overlay), now = self._at_start, self._tool_guard.overlay()
        wider_then = [
            *zip(self._access.restrictions(), restrictions, strict=True),
            (now.denied_domains, overlay.denied_domains),
            (overlay.allowed_domains, now.allowed_domains),
            (overlay.readable_roots, now.readable_roots),
            (overlay.writable_roots, now.writable_roots),
        ]
        is_taken_back = self._lasting and self._lasting - self._prompter.lasting()
        if is_taken_back or any(set(more) - set(less) for more, less in wider_then):
            raise StudioError(
                "The agent was stopped, because it started before you tightened its rules.",
                "Its work so far is kept. Say “carry on” to continue under the new rules.",
                code="rules_changed",
            )

    async def request(self, needs: Sequence[AccessRequest], reason: str) -> str:
        """Ask the creator to open these, and say for the model what is open. Raise Refusal."""
        if not needs:
            raise Refusal("Name a site or a folder.")
        if self._tool_guard.profile().approvals == "on-failure" and not self.has_failed:
            raise Refusal("In this chat the creator is asked only after a step has failed.")
        notes = []
        for need in needs[:MAX_CARDS]:
            await self._open(need, reason)
            when = "now" if need.kind == "site" else "from the creator's next message"
            notes.append(f"{need.target} is open {when}.")
        return " ".join(notes)

    async def after_blocks(self, violations: Sequence[Violation]) -> list[str]:
        """Once the agent has ended, offer the sites that blocked it, and list those now open."""
        if self._tool_guard.profile().approvals != "on-failure" or not self.has_failed:
            return []
        self.has_failed, opened = False, []
        needs = dict.fromkeys(filter(None, map(request_behind, violations)))
        for need in [each for each in needs if each.kind == "site"][:MAX_CARDS]:
            try:
                opened += [each.target for each in await self._open(need, "")]
            except Refusal:
                continue
        return opened

    async def _open(self, need: AccessRequest, reason: str) -> list[AccessRequest]:
        granted = await self._prompter.open(need, reason, is_retry=False, had=self._opened)
        lasting = self._prompter.lasting()
        self._opened += [each for each in granted if each not in lasting]
        self._lasting |= {each for each in granted if each in lasting and each.kind == "site"}
        self._open_sites(granted)
        return granted

    def _open_sites(self, needs: Sequence[AccessRequest]) -> None:
        for site in (each.target for each in needs if each.kind == "site"):
            self._sandbox.open_domains(map(str, targets_of(site)))  # Until the sandbox closes.
