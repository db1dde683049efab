"""Makes candidates for a picture, for the agent and for the creator alike.

Invariants:
- All that can be checked is checked before anything is spent, and nothing here changes the game.
- What a service charges is counted as soon as it answers, even if the picture is of no use.
- Only the picture worker decodes a picture. A reference is sent as the bare pixels that it found.
"""

import asyncio
from collections.abc import Callable
from typing import Literal, NamedTuple, Protocol
from urllib.parse import urlsplit

from studio.base.errors import StudioError
from studio.base.records.conversation import Usage
from studio.games.access.game_access import GameAccess
from studio.models.images.client import ImageClient, stored_key
from studio.models.images.request import ImageRequest
from studio.models.images.service import PictureService, dollars
from studio.models.keys import KeyStore
from studio.pictures.finishing import MAX_SIDE, Finish, Finished, grid_for
from studio.pictures.worker import UNREADABLE, PictureWorker
from studio.workspace.assets.names import printable
from studio.workspace.generated.candidates import Candidate, Candidates
from studio.workspace.generated.style import Style, read_reference

MAX_COUNT = 4
MAX_PROMPT = 2000
SPRITE_SIDE = 256

_REFERENCE_SIDE = 1024
_TRY_AGAIN = "Try again in other words, or choose another model in Settings, under Pictures."
_DOT = b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1024 1"/>'

PictureKind = Literal["sprite", "wide", "tall", "square"]
"""A sprite is cut out. The others fill their rectangle."""


class Budget(Protocol):
    """A chat's spending cap, as far as pictures go."""

    def admit(self, *, is_priced: bool) -> None:
        """Raise `spending_cap` if no more may be spent."""

    def charge(self, usage: Usage) -> None: ...


class PictureRequest(NamedTuple):
    prompt: str
    kind: PictureKind = "sprite"
    frames: int = 1
    side: int = 0
    """The most for a frame's longer side, or 0 for what suits its kind."""
    like: str = ""
    """The path in the game of a picture to start from."""
    candidates: int = 1


class Outcome(NamedTuple):
    candidates: list[Candidate]
    failures: list[StudioError]
    cost: float | None
    """In dollars. None if the service has no known price."""

    @property
    def cost_words(self) -> str:
        return f" That cost {dollars(self.cost)}." if self.cost else ""


def check_allowed(access: GameAccess, service: PictureService, budget: Budget) -> None:
    """Raise StudioError if a rule, the profile or the cap forbids asking the service."""
    if access.restrictions().denies_site(site := urlsplit(service.base_url).netloc):
        raise StudioError(
            f"A rule or this chat’s profile forbids reaching {site}.",
            "Change that above the message box, or in Settings under Rules.",
            code="forbidden",
        )
    if not service.is_free:
        budget.admit(is_priced=service.is_priced)


async def generate(
    request: PictureRequest,
    style: Style,
    *,
    access: GameAccess,
    service: PictureService,
    keys: KeyStore,
    budget: Budget,
    on_candidate: Callable[[Candidate], object] = lambda _: None,
) -> Outcome:
    """Make and keep candidates. Raises StudioError if none could be made."""
    check_allowed(access, service, budget)
    client = ImageClient(service, await stored_key(keys, service))
    store = Candidates(access.game.id)
    is_sprite, prompt = request.kind == "sprite", access.mask(request.prompt)
    side = request.side or (SPRITE_SIDE if is_sprite else MAX_SIDE)
    made: list[Candidate] = []
    failures: list[StudioError] = []
    spent = Usage()

    async def reference(path: str) -> bytes | None:
        if not path:
            return None
        folder, restrictions = access.game.folder, access.restrictions()
        data = await asyncio.to_thread(read_reference, folder, restrictions, path)
        try:
            return (await worker.run(Finish(data, side=_REFERENCE_SIDE))).png
        except StudioError as error:
            why = error.message.replace(UNREADABLE, f"{printable(path)} could not be read.")
            raise StudioError(why, error.next_step, code=error.code) from None

    async def finished(data: bytes) -> Finished:
        if not data:
            why = f"{service.name} answered with no picture."
            raise StudioError(why, _TRY_AGAIN, code="bad_reply")
        try:
            return await worker.run(Finish(data, is_sprite, request.frames, side))
        except StudioError as error:
            if error.code != "bad_picture":
                raise
            why = error.message.replace(UNREADABLE, f"{service.name} sent an unusable picture.")
            raise StudioError(why, _TRY_AGAIN, code=error.code) from None

    async def make_one() -> None:
        nonlocal spent
        try:
            async with turns:
                data, usage = await client.draw(order)
            if not service.is_free:
                spent = spent.plus(usage)
                budget.charge(usage)
            picture = await finished(data)
            made.append(await asyncio.to_thread(store.add, prompt, service.model, picture))
            on_candidate(made[-1])
        except StudioError as error:
            failures.append(error)

    turns = asyncio.Semaphore(1 if service.kind == "local" else MAX_COUNT)
    async with PictureWorker() as worker:
        await worker.run(Finish(_DOT))  # If pictures cannot be read here, none is to be paid for.
        columns, rows = grid_for(request.frames)
        order = ImageRequest(
            access.mask(_description(request, style)),
            ("wide" if columns > rows else "square") if request.kind == "sprite" else request.kind,
            is_sprite,
            await reference(request.like),
            await reference(style.picture if style.picture != request.like else ""),
        )
        async with asyncio.TaskGroup() as tasks:
            for _ in range(request.candidates):
                tasks.create_task(make_one())
    if not made:
        raise failures[0]
    cost = 0 if service.is_free else spent.cost
    return Outcome(sorted(made, key=lambda each: each.number), failures, cost)


def _description(request: PictureRequest, style: Style) -> str:
    parts = [request.prompt.strip().rstrip(".") + "."]
    if request.frames > 1:
        columns, rows = grid_for(request.frames)
        apart = "well apart, with no lines" if request.kind == "sprite" else "with no gaps"
        parts.append(
            f"A sprite sheet of exactly {request.frames} frames of this animation, in order, in "
            f"{columns} columns and {rows} row{'s' * (rows > 1)}, {apart} between them. "
            "Every frame has the same design, scale and facing."
        )
    elif request.kind == "sprite":
        parts.append("One game sprite, whole and centred, with room around it.")
    else:
        parts.append("Game art that fills the whole picture, with no border.")
    return " ".join([*parts, f"Art style: {style.words.rstrip('.')}."] if style.words else parts)
