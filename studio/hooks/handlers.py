"""The handlers of one message from outside.

Invariants:
- Only an inbound handler's answer gives a message a wider profile than `read-only`.
- Nothing changes whom a message is from.
- A handler that fails raises StudioError, and the message goes no further.
"""

from collections.abc import Awaitable, Callable, Sequence
from typing import Annotated, NamedTuple, TypeVar

import msgspec

from studio.base.errors import StudioError
from studio.games.access.game_access import GameAccess
from studio.games.access.game_sandbox import GameSandbox
from studio.guard.profiles import load_profile
from studio.hooks.index import ANYONE, HANDLER_KINDS, HookScript, Kind, every_owner, scripts_of
from studio.hooks.runner import HookRunner, ScriptAnswer
from studio.hooks.source import read_source

DEFAULT_PROFILE = "read-only"
MAX_TEXT = 50_000  # Characters. With the instructions and the marks, it fits one message.
MAX_INSTRUCTIONS = 20_000
MAX_KEY = 200

A = TypeVar("A", bound=ScriptAnswer)


class _Transformed(ScriptAnswer):
    text: Annotated[str, msgspec.Meta(max_length=MAX_TEXT, pattern=r"\S")] | None = None
    drop: bool = False


class _Routed(ScriptAnswer):
    profile: str = DEFAULT_PROFILE
    chat: Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_KEY)] | None = None
    instructions: Annotated[str, msgspec.Meta(max_length=MAX_INSTRUCTIONS)] = ""
    drop: bool = False


class _Shaped(ScriptAnswer):
    reply: str | None = None


class MessageRoute(NamedTuple):
    text: str
    profile: str
    shared_chat: str | None
    """None for the sender's own."""
    instructions: str


class Handlers:
    def __init__(
        self,
        access: GameAccess,
        get_sandbox: Callable[[], Awaitable[GameSandbox]],
        identity: str,
        notify: Callable[[str], None],
    ) -> None:
        """Load an identity's handlers. Raise StudioError if a list or a script cannot be read."""
        self._identity, self._mask = identity, access.mask
        self._runner = HookRunner(access, get_sandbox, notify)
        self._scripts = [
            script
            for owner in every_owner()
            for script in scripts_of(owner)
            if script.entry.on
            and script.entry.kind in HANDLER_KINDS
            and script.entry.identity in (identity, ANYONE)
        ]
        for script in self._scripts:
            read_source(script.path)

    async def route(self, text: str) -> MessageRoute | None:
        """Run the transforms and the inbound handler. Return None if one drops the message."""
        for script in self._of("transform"):
            changed = await self._run(script, script.profile, _Transformed, text=text)
            if changed.drop:
                return None
            text = changed.text or text
        routed = _Routed()
        if inbound := _closest(self._of("inbound")):
            routed = await self._run(inbound, inbound.profile, _Routed, text=text)
        if routed.drop:
            return None
        try:
            profile = load_profile(routed.profile).name
        except StudioError as error:
            whose = f"The {inbound} picked a profile that cannot be used. " if inbound else ""
            raise StudioError(self._mask(f"{whose}{error}"), code=error.code) from None
        return MessageRoute(self._mask(text), profile, routed.chat, self._mask(routed.instructions))

    async def shape(self, route: MessageRoute, session: str, turn: str, reply: str) -> str:
        """Pass a reply through the outbound handler, if there is one, and mask it."""
        outbound = self._of("outbound")
        own = [
            each for owner in (route.profile, None) for each in outbound if each.profile == owner
        ]
        if script := _closest(own):
            facts = {"session": session, "turn": turn, "text": route.text, "reply": reply}
            shaped = await self._run(script, route.profile, _Shaped, **facts)
            reply = reply if shaped.reply is None else shaped.reply
        return self._mask(reply)

    def _of(self, kind: Kind) -> list[HookScript]:
        return [each for each in self._scripts if each.entry.kind == kind]

    async def _run(
        self, script: HookScript, profile: str | None, expected: type[A], **texts: str
    ) -> A:
        facts = {name: self._mask(text) for name, text in texts.items()}
        facts["identity"] = self._mask(self._identity)
        return await self._runner.run(
            script, load_profile(profile or DEFAULT_PROFILE), facts, expected
        )


def _closest(scripts: Sequence[HookScript]) -> HookScript | None:
    """Pick the first script for this very identity, or else the first for anyone."""
    return min(scripts, key=lambda each: each.entry.identity == ANYONE, default=None)
