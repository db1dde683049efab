"""The tool with which the agent plays the game step by step."""

from typing import Annotated

from msgspec import UNSET, Meta, UnsetType, field

from studio.base.records.play import MAX_PICTURES, MAX_STEPS, Device, Step, StepResult
from studio.engines.tools.arguments import BadCall
from studio.engines.tools.interface import AdmittedCall, ChatWords, Tally, Tool, ToolOutput
from studio.engines.tools.playing import with_packages
from studio.engines.tools.result_text import fit, load_pictures
from studio.runtimes.step_text import describe_step, name_of
from studio.workspace.bug_reports.replaying import replay_step
from studio.workspace.play_pictures import new_picture_folder


class Play(Tool):
    """Play the game with real input. Its clock is simulated and waits between calls. It
    restarts when its files change.
    Each step reports the state that changed and new errors. Steps, with their fields:
    wait(seconds); until(text: an expression such as state.score > 0, seconds=10);
    press(keys, seconds=0.1), down(keys), up(keys): by KeyboardEvent.code, or MouseLeft, MouseRight;
    type(text: up to 500 characters); click(at), move(at), drag(at, via, to, seconds),
    touch(at, to: a second finger, seconds): a place is [x, y] from 0 to 1, or visible text;
    wheel(by: [x, y] pixels); look(by: pixels);
    gamepad(keys: A, B, Start, Left…, by: sticks, seconds); scene(text: its name); state;
    evaluate(text: an expression in the game); reload: keeps storage;
    picture(text: a label): at most 4 a call;
    replay(text: a bug report's recording, seconds: stop so long before its end): replay again to
    go further, or take over with other steps."""

    steps: Annotated[list[Step], Meta(max_length=MAX_STEPS)] = field(default_factory=list)
    restart: Annotated[bool, Meta(description="Start afresh, with empty storage.")] = False
    device: Annotated[Device, Meta(description="Another one restarts.")] | UnsetType = UNSET

    words = ChatWords("Playing the game", "Played the game", Tally(70, "played the game"))

    async def run(self, call: AdmittedCall) -> ToolOutput:
        if sum(step.do == "picture" for step in self.steps) > MAX_PICTURES:
            raise BadCall(f"Nothing was done. Take at most {MAX_PICTURES} pictures in one call.")
        return await with_packages(call.turn, lambda: self._play(call))

    async def _play(self, call: AdmittedCall) -> ToolOutput:
        live, folder = call.turn.player, new_picture_folder(call.turn.game_id, "steps")
        lines: list[str] = []
        results: list[StepResult] = []

        def note(heading: str, result: StepResult, step: Step | None) -> bool:
            is_last = result.failure is not None or not self.steps or step is self.steps[-1]
            lines.append(describe_step(heading, result, live.last, step, is_last=is_last))
            results.append(result)
            live.last = result
            call.turn.workspace.access.monitor.note_page(result.blocked)
            return result.failure is None

        device = None if self.device is UNSET else self.device
        async with live.playing(folder / "0", restart=self.restart, device=device) as playing:
            goes_on = True
            if playing.started and not (self.steps and self.steps[0].do == "replay"):
                why = "The files have changed, so the game restarted" * playing.was_outdated
                heading = f"{why or 'Started'} on {live.device}"
                goes_on = note(heading, playing.started, None)
            for number, step in enumerate(self.steps or [Step("state")] * (not results), 1):
                if not goes_on:
                    lines.append(f"Step {number} and those after it were not done.")
                    break
                workspace, pictures = call.turn.workspace, folder / str(number)
                if step.do == "replay":
                    result, verdict = await replay_step(workspace, playing.player, step, pictures)
                else:
                    result, verdict = await playing.player.step(step, pictures), ""
                goes_on = note(f"{number}. {name_of(step)}", result, step)
                lines += [f"  {verdict}"] * bool(verdict)
        paths = [picture.path for result in results for picture in result.pictures]
        text = fit("\n".join(lines), call.turn.tool_guard.mask, call.room)
        return ToolOutput(text, ok=goes_on, pictures=load_pictures(paths))


TOOL = Play
