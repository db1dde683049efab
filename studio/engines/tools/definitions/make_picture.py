"""The tool that has the creator's picture service draw for the game."""

import asyncio
import contextlib
from typing import Annotated

from msgspec import Meta

from studio.base.errors import StudioError
from studio.base.paths import ART_STYLE
from studio.base.records.conversation import Picture
from studio.engines.tools.arguments import BadCall, ShortText
from studio.engines.tools.interface import AdmittedCall, ChatWords, Tally, Tool, ToolOutput
from studio.engines.tools.made_files import check_writable, plain_path, write_made_files
from studio.engines.tools.result_text import fit
from studio.guard import wording
from studio.guard.tool_guard import ToolIntent
from studio.models.images.service import load_service
from studio.pictures.comparison import Compare
from studio.pictures.finishing import MAX_FRAMES, MAX_SIDE
from studio.pictures.worker import run_job
from studio.workspace.generated.candidates import Candidate, Candidates
from studio.workspace.generated.generator import (
    MAX_COUNT,
    MAX_PROMPT,
    Outcome,
    PictureKind,
    PictureRequest,
    check_allowed,
    generate,
)
from studio.workspace.generated.style import MAX_WORDS, Style, read_style

_MIN_SIDE = 8
_TO_MIRROR = (
    "If it faces the wrong way, mirror it in code: the kit's sprite() takes `flip: true`, "
    "Phaser has setFlipX and Godot flip_h."
)
_NO_PRICE = " The service did not say what that cost."
_TO_DRAW = "To draw a new picture, leave out `pick`."


class MakePicture(Tool):
    """Have an AI draw a .png, which may cost the creator money: use it for art that matters, and
    flip or tint in code. A sprite is cut out and trimmed; the other kinds are backgrounds. Later
    pictures copy the look of the first, so begin with the hero."""

    path: ShortText
    prompt: Annotated[str, Meta(max_length=MAX_PROMPT, description="Subject and view.")] = ""
    kind: PictureKind = "sprite"
    frames: Annotated[int, Meta(ge=1, le=MAX_FRAMES, description="Of an animation.")] = 1
    size: Annotated[int, Meta(ge=0, le=MAX_SIDE, description="Pixels; a sprite has 256.")] = 0
    like: Annotated[str, Meta(max_length=400, description="A file to animate or change.")] = ""
    style: Annotated[str, Meta(max_length=MAX_WORDS, description="Words, kept for later.")] = ""
    count: Annotated[int, Meta(ge=1, le=MAX_COUNT, description="Candidates to choose from.")] = 1
    pick: Annotated[int, Meta(description="Later: the candidate to write.")] = 0

    words = ChatWords("Drawing", "Drew", Tally(52, "drew", "picture"), "path", "a picture")
    may_change_game = True
    writes_files = records_itself = True

    def intent(self, name: str) -> ToolIntent:
        if not self.pick and not self.prompt.strip():
            raise BadCall(
                "Nothing was done. Give a `prompt`, or the number of a candidate to `pick`."
            )
        change = f"Generated picture {self.pick}" if self.pick else f"A new picture: {self.prompt}"
        more = (ART_STYLE,) if self.style else ()
        return ToolIntent(name, path=plain_path(self.path, ".png"), more_paths=more, change=change)

    async def run(self, call: AdmittedCall) -> ToolOutput:
        turn, path = call.turn, call.intent.path
        await check_writable(call, [path, *call.intent.more_paths])
        style = await asyncio.to_thread(read_style, turn.game, turn.workspace.access.restrictions())
        wanted = Style(words=turn.tool_guard.mask(self.style) or style.words, picture=style.picture)
        if self.pick:
            if not (picked := await asyncio.to_thread(Candidates(turn.game_id).get, self.pick)):
                raise BadCall(f"Nothing was done. There is no candidate {self.pick}. {_TO_DRAW}")
            if self.prompt.strip() not in ("", picked.prompt.strip()):
                raise BadCall(
                    f"Nothing was done. Candidate {self.pick} was drawn for another prompt. "
                    f"To write it, leave out `prompt`. {_TO_DRAW}"
                )
            outcome = Outcome([picked], [], 0)
        else:
            outcome = await self._generate(call, wanted)
        if self.pick or self.count == 1:
            lines = [await _keep(call, outcome.candidates[0])]
            wanted = Style(words=wanted.words, picture=wanted.picture or path)
        else:
            lines = [f"Candidate {each.number}: {each.about}." for each in outcome.candidates]
            lines += [f"One could not be made. {each}" for each in outcome.failures[:1]]
            lines += ["Nothing is written yet. Call again with `path`, and a number as `pick`."]
        if wanted != style:
            with contextlib.suppress(BadCall, StudioError):  # A rule may deny this one file.
                await write_made_files(call, {ART_STYLE: wanted.encoded()})
        cost = _NO_PRICE if outcome.cost is None else outcome.cost_words or " That was free."
        mirror = f"\n{_TO_MIRROR}" * (self.kind == "sprite" and not self.pick)
        text = fit("\n".join(lines) + cost + mirror, turn.tool_guard.mask, call.room)
        return ToolOutput(text, pictures=() if self.pick else await _shown(outcome.candidates))

    async def _generate(self, call: AdmittedCall, style: Style) -> Outcome:
        turn, budget = call.turn, call.turn.meter.picture_budget
        if (service := load_service()) is None:
            raise BadCall("No picture service is connected. The creator can do that in Settings.")
        check_allowed(turn.workspace.access, service, budget)
        if not service.is_free:
            question = wording.pictures_question(service.name, service.cost_words, self.prompt)
            await turn.tool_guard.require_for_chat(question)
            if load_service() != service:
                raise BadCall("Nothing was done, as the creator has changed the picture service.")
        if style.picture == call.intent.path:  # It is being drawn again, so it is no model.
            style = Style(words=style.words)
        turn.show_progress(f"Waiting for {service.name}…")
        side, like = self.size and max(_MIN_SIDE, self.size), self.like.replace("\\", "/")
        return await generate(
            PictureRequest(self.prompt, self.kind, self.frames, side, like, self.count),
            style,
            access=turn.workspace.access,
            service=service,
            keys=turn.keys.store,
            budget=budget,
        )


async def _keep(call: AdmittedCall, candidate: Candidate) -> str:
    try:
        [line] = await write_made_files(call, {call.intent.path: candidate.picture.png})
    except (BadCall, StudioError) as error:
        raise BadCall(f"{error} The picture is kept as candidate {candidate.number}.") from None
    return f"{line}: {candidate.about}."


async def _shown(candidates: list[Candidate]) -> tuple[Picture, ...]:
    """Draw the contact sheet. The pictures are paid for, so its failure fails nothing."""
    pictures = {str(each.number): each.picture.png for each in candidates}
    job = Compare(pictures, are_sheets=candidates[0].picture.frames > 1)
    try:
        return (Picture("image/png", await run_job(job)),)
    except StudioError:
        return ()


TOOL = MakePicture
