"""Decides each tool call of one turn, and asks the creator where it must.

Invariants:
- The profile and the rules are read anew for every call. If they cannot be, the turn ends.
- No answer lifts a refusal or a deny.
- What the model wrote reaches a card only as marked, plain text.
"""

import asyncio
import dataclasses
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import NamedTuple

from msgspec.structs import replace

from studio.base.config.rules import Rules, load_rules
from studio.base.config.settings import load_settings
from studio.base.errors import StudioError
from studio.base.paths import real_path
from studio.base.records.events import Event
from studio.base.records.questions import Choice, Question
from studio.games.access.restrictions import ApprovedOverlay
from studio.games.access.unsaved_paths import is_for_unsaved
from studio.guard import wording
from studio.guard.access_prompt import AccessPrompter, Refusal
from studio.guard.access_requests import asking_rules, request_behind
from studio.guard.answers import AccessRequest, Opening, latest_answers
from studio.guard.approvals import Approvals
from studio.guard.current_access import overlay_for
from studio.guard.gate import judge, why_not_outside
from studio.guard.grants import Grant, Secrets
from studio.guard.profiles import Profile, profile_environment
from studio.sandbox import Refused, Violation
from studio.sandbox.host.guest_paths import search_path
from studio.workspace.workspace import Workspace

MAX_CARDS = 4  # For one call.

# While .git is open, git must start nothing of the game's, as a hook that runs `npm test` would.
_ONLY_GIT = {
    "GIT_CONFIG_COUNT": "3",
    "GIT_CONFIG_KEY_0": "core.hooksPath",
    "GIT_CONFIG_VALUE_0": "/dev/null",
    "GIT_CONFIG_KEY_1": "core.fsmonitor",
    "GIT_CONFIG_VALUE_1": "false",
    "GIT_CONFIG_KEY_2": "maintenance.auto",  # Or a commit could prune unreachable objects.
    "GIT_CONFIG_VALUE_2": "false",
    "GIT_EDITOR": ":",
}


@dataclass(frozen=True)
class ToolIntent:
    """A tool call, as far as the guard cares."""

    tool: str
    command: str = ""
    path: str = ""
    more_paths: tuple[str, ...] = ()
    """The other files of a call that writes several."""
    change: str | None = None
    """What is to be written to `path`, for a card."""
    needs: tuple[AccessRequest, ...] = ()
    outside: bool = False
    reason: str = ""


class Permission(NamedTuple):
    """What an admitted call runs with. `just_now` is what the creator has opened for it."""

    overlay: ApprovedOverlay
    env: Mapping[str, str]
    outside: bool
    just_now: tuple[AccessRequest, ...]


class ToolGuard:
    def __init__(
        self,
        workspace: Workspace,
        approvals: Approvals,
        cards: Callable[[], Sequence[Event]],
        profile: Callable[[], Profile],
        secrets: Secrets,
    ) -> None:
        """`cards` gives the chat's questions and answers so far."""
        self._workspace, self._approvals, self._cards = workspace, approvals, cards
        self._game, self.profile, self.secrets = workspace.game, profile, secrets
        self._grants: tuple[Grant, ...] = ()
        self._values: dict[str, str] = {}
        self.access_prompter = AccessPrompter(
            workspace.access, workspace.sandboxes.main, cards, profile, self._require_yes
        )
        self._tried: tuple[Rules, Profile] | None = None
        self.hold = ""
        """Why no call may change the game for now, or nothing."""

    def mask(self, text: str) -> str:
        return self.secrets.mask(text)

    async def refresh(self) -> Profile:
        """Read the profile and the rules anew, check that they hold, and return the profile.

        Raises StudioError for rules that cannot be read or enforced, and for a missing secret.
        """
        profile, rules = self.profile(), load_rules(self._game.id, self._game.folder)
        profile_environment(profile)
        if profile.grants != self._grants:
            self._values, self._grants = await self.secrets.values_for(profile), profile.grants
        await self._workspace.live.apply_restrictions()
        if (rules, profile) != self._tried:
            await self._try_rules(rules, profile)
            self._tried = (rules, profile)
        return profile

    def overlay(self, just_now: Sequence[AccessRequest] = ()) -> ApprovedOverlay:
        """Return what is open at this moment."""
        folder, restrictions = self._game.folder, self._workspace.access.restrictions()
        rules = load_rules(self._game.id, folder)
        return overlay_for(
            folder, self.profile(), rules, restrictions, self.access_prompter.lasting(), just_now
        )

    def may_ask_for_network(self) -> bool:
        profile = self.profile()
        return (
            profile.approvals != "never"
            and profile.sandbox.network
            and not profile.sandbox.read_only
        )

    def may_go_outside(self) -> bool:
        return self._objection_to_outside(self.profile()) is None

    async def ask_choice(self, question: str, choices: Sequence[str]) -> str | None:
        """Ask the agent's own question. Return None if the creator leaves it to the agent."""
        if self.profile().approvals == "never":
            return None
        asked = wording.choice_question(self.mask(question), [*map(self.mask, choices)])
        return (await self._approvals.ask(asked)).text or None

    async def require_for_chat(self, question: Question) -> None:
        """Ask unless this chat's answer still counts. Raise Refusal for anything but a yes."""
        answer = latest_answers(self._cards()).get((question.kind, question.target))
        if answer == "no":
            raise Refusal(wording.refused(question.target))
        if answer != "chat":
            await self._require_yes(question)

    async def ask(self, question: Question) -> str:
        """Ask a "choice" of the studio's own. The answer is empty if none is given."""
        if self.profile().approvals == "never":
            return ""
        return (await self._approvals.ask(question)).text

    async def admit(self, intent: ToolIntent) -> Permission:
        """Judge a call, with cards where they are needed. Raise Refusal if it may not run."""
        profile = await self.refresh()
        self._check(intent, profile)
        just_now: list[AccessRequest] = []
        if intent.outside:
            await self._require_yes(wording.outside_question(intent.command, intent.reason))
        elif intent.command:
            verdict = judge(intent.command, load_rules(self._game.id, self._game.folder))
            if verdict.decision == "ask" or profile.ask_before_changes:
                asks = verdict.decision == "ask"
                why = verdict.reason if asks else "In this chat the agent asks before each change."
                await self._require_yes(
                    wording.command_question(intent.command, why, intent.reason)
                )
            for need in intent.needs[:MAX_CARDS] if profile.approvals == "on-request" else ():
                if not self._is_open_by_rule(need):
                    just_now += await self.access_prompter.open(need, intent.reason, is_retry=False)
        elif intent.path:
            paths = (intent.path, *intent.more_paths)
            for path in paths:
                just_now += await self._open_file(
                    path, "read" if intent.change is None else "write"
                )
            if intent.change is not None and profile.ask_before_changes:
                await self._require_yes(wording.change_question("\n".join(paths), intent.change))
        return await self._permission_for(intent, just_now)

    async def admit_creator(self, command: str) -> Permission:
        """Judge a command that the creator typed: nothing is asked, but a deny raises Refusal."""
        return await self._permission_for(ToolIntent("run_command", command), ())

    async def admit_to_server(self, tool: str, arguments: str) -> None:
        """Judge a call of one of the user's MCP servers. Raise Refusal if it may not run."""
        profile = await self.refresh()
        if profile.has_server_tool(tool) and profile.ask_before_changes:
            await self._require_yes(wording.server_question(tool, arguments))
            profile = await self.refresh()
        if not profile.has_server_tool(tool):
            raise Refusal(f"This chat does not allow {tool}.")

    async def after_block(
        self,
        intent: ToolIntent,
        permission: Permission,
        violations: Sequence[Violation],
        *,
        failed: bool,
    ) -> Permission | str:
        """Offer what blocked a call, if the profile says so.

        Returns a wider permission to try again with, or else a note for the model, maybe empty.
        """
        others = [each for each in violations if not is_for_unsaved(each)]
        needs = list(dict.fromkeys(filter(None, map(request_behind, others))))[:MAX_CARDS]
        profile = self.profile()
        if not needs:
            return ""
        if intent.command and all(".git" in PurePath(need.target).parts for need in needs):
            return judge(intent.command, load_rules(self._game.id, self._game.folder)).reason
        can_request = profile.tools is None or "run_command" in profile.tools
        if profile.approvals == "never" or (profile.approvals == "on-request" and not can_request):
            return wording.AFTER_A_BLOCK["never"]
        opened, notes = [], []
        for need in needs:
            try:
                if (
                    profile.approvals == "on-failure"
                    and failed
                    and len(permission.just_now) < MAX_CARDS
                ):
                    opened += await self.access_prompter.open(
                        need, "", is_retry=True, had=permission.just_now
                    )
                else:
                    await self.access_prompter.offerable(need)
                    notes.append(wording.AFTER_A_BLOCK[profile.approvals])
            except Refusal as refusal:
                notes.append(str(refusal))
        if opened:
            return await self._permission_for(intent, [*permission.just_now, *opened])
        return " ".join(dict.fromkeys(notes))

    async def _try_rules(self, rules: Rules, profile: Profile) -> None:
        """Try the rules in a run, as only the sandbox knows which paths it can open and deny."""
        folder, restrictions = self._game.folder, self._workspace.access.restrictions()
        overlay = overlay_for(folder, profile, rules, restrictions, (), ())
        if any(restrictions) or any(vars(overlay).values()):
            try:
                sandbox = await self._workspace.sandboxes.main()
                await sandbox.run("true", cwd=folder, overlay=overlay, label="trial of the rules")
            except Refused as error:
                raise StudioError(
                    f"A rule, or the profile “{profile.name}”, cannot be enforced. {error}",
                    "Correct it in Settings. Until then nothing runs.",
                    code="bad_rules",
                ) from None

    def _check(self, intent: ToolIntent, profile: Profile) -> None:
        """Raise Refusal for a call that no answer could allow."""
        if profile.tools is not None and intent.tool not in profile.tools:
            allowed = ", ".join(sorted(profile.tools)) or "none"
            raise Refusal(f"This chat does not allow {intent.tool}. Its tools are: {allowed}.")
        if self.hold and (intent.command or intent.change is not None):
            raise Refusal(f"Nothing was done. {self.hold}")
        if intent.command:
            verdict = judge(intent.command, load_rules(self._game.id, self._game.folder))
            if verdict.decision == "deny":
                raise Refusal(f"Refused, and nothing ran: {verdict.reason}")
        if intent.outside and (
            why := self._objection_to_outside(profile) or why_not_outside(intent.command)
        ):
            raise Refusal(f"That cannot run outside the sandbox, and nothing ran: {why}")

    def _objection_to_outside(self, profile: Profile) -> str | None:
        rules = load_rules(self._game.id, self._game.folder)
        if not load_settings().outside_sandbox:
            return "The creator has not switched that on."
        if sys.platform == "win32":
            return "On Windows no command runs outside it."
        if not self._approvals.attended:
            return "Nobody is here to approve it."
        if profile.approvals == "never" or profile.sandbox.read_only:
            return "This chat's profile does not allow it."
        if any(self._workspace.access.restrictions()) or rules.targets("ask", "Domain"):
            return "The creator denies some files or sites, and only the sandbox can hold that."
        return None

    async def _permission_for(
        self, intent: ToolIntent, just_now: Sequence[AccessRequest]
    ) -> Permission:
        """Make a call's permission. A card can stay open for hours, so all is checked anew."""
        profile = await self.refresh()
        self._check(intent, profile)
        folder = self._game.folder
        rules = load_rules(self._game.id, folder)
        overlay = self.overlay(just_now)
        env: dict[str, str] = {}
        if intent.command and not intent.outside and judge(intent.command, rules).git_writable:
            overlay = dataclasses.replace(overlay, git_writable=True, writable_roots=())
            env = _ONLY_GIT | {"PATH": await asyncio.to_thread(search_path, without=folder)}
        elif intent.command:
            overlay = dataclasses.replace(overlay, grants=self._values)
            own = profile_environment(profile)
            env = {name: value for name, value in own.items() if name not in self._values}
        return Permission(overlay, env, intent.outside, tuple(just_now))

    def _is_open_by_rule(self, need: AccessRequest) -> bool:
        """Tell whether a path lies in what is open already, so that a card would add nothing."""
        overlay = self.overlay()
        roots = [*overlay.writable_roots, *(overlay.readable_roots if need.kind == "read" else ())]
        if need.kind == "site" or not roots or "\0" in need.target:
            return False
        path = real_path(self._game.folder / os.path.expanduser(need.target))
        restrictions = self._workspace.access.restrictions()
        is_asked_about = asking_rules(AccessRequest(need.kind, str(path)), restrictions)
        return not is_asked_about and any(path.is_relative_to(real_path(each)) for each in roots)

    async def _open_file(self, path: str, kind: Opening) -> list[AccessRequest]:
        if "\0" in path:
            return []
        need = AccessRequest(kind, os.path.realpath(self._game.folder / path))
        is_asked_about = asking_rules(need, self._workspace.access.restrictions())
        return await self.access_prompter.open(need, "", is_retry=False) if is_asked_about else []

    async def _require_yes(self, question: Question) -> Choice:
        """Ask the creator, and raise Refusal for anything but a yes."""
        if self.profile().approvals == "never":
            raise Refusal(wording.NO_ASKING)
        masked = {
            name: self.mask(getattr(question, name)) for name in ("shown", "reason", "detail")
        }
        answer = await self._approvals.ask(replace(question, **masked))
        if answer.by == "nobody":
            raise Refusal(wording.NOBODY)
        if answer.choice == "no":
            raise Refusal(wording.refused(question.target or "this step"))
        return answer.choice
