"""Decides what to press: a given script, or what starts and steers most games."""

from collections.abc import Sequence

from studio.base.playtest import Move
from studio.runtimes.web.driver.keys import KEYS, code_of
from studio.runtimes.web.driver.tab import Screenshot
from studio.runtimes.web.playtest.browser.recording import PlayRecorder

TAP = 0.04
MAX_MENUS = 3  # Screens of buttons between the title and the game.
MAX_LOADING_SECONDS = 4  # Of the game's time, for which a flat screen is waited out.
LATER_SECONDS = 3  # At the end a game runs on for so long, to meet what goes wrong a little later.

# Opposite directions are held for different times, so that they do not cancel out.
_STEERING = (
    (0.35, "ArrowRight", "KeyD"),
    (0.2, "ArrowUp", "KeyW"),
    (0.2, "ArrowLeft", "KeyA"),
    (0.1, "ArrowDown", "KeyS"),
)
_ACTIONS = ("KeyX", "KeyZ", "KeyE", "KeyF", "Digit1")
_DRAWN_BUTTONS = ((0.5, 0.5), (0.5, 0.6), (0.5, 0.7))  # Where a canvas has its "Play".
_ELSEWHERE = ((0.25, 0.3), (0.7, 0.4))


async def follow(run: PlayRecorder, moves: Sequence[Move]) -> None:
    await run.act(0.1)
    await run.look()
    for number, move in enumerate(moves, 1):
        click = (move.click[0], move.click[1]) if move.click else None
        await run.act(move.seconds, *move.keys, click=click)
        await run.look(keep=move.picture or number == len(moves))


async def explore(run: PlayRecorder) -> None:
    await run.act(0.15)
    run.screenshots.append((await _wait_for_a_picture(run)).picture)
    pressed: set[str] = set()
    if not await _press_start(run, pressed):  # In a game that has begun, Enter may pause.
        await run.act(TAP, "Enter")
        await run.act(TAP, "Space")
        for place in _DRAWN_BUTTONS:
            await run.act(0, click=place)
        await _press_start(run, pressed)
    await _wait_for_a_picture(run)

    for number, (seconds, *keys) in enumerate(_STEERING):
        await run.act(seconds, *keys)
        await run.look(keep=number == 1)
    await run.act(0.1, "Space")
    await run.act(TAP, *_ACTIONS)
    await run.look()

    await _press_start(run, pressed)  # A title that came late.
    await run.act(TAP, click=(0.5, 0.5))
    targets = (await run.tab.order("controls"))["targets"]
    for x, y in (*targets, *_ELSEWHERE):
        await run.act(0, click=(x, y))
    await run.act(0.1)
    await run.look(keep=True)
    await run.act(TAP, "Enter")
    await run.look()
    await run.skip(LATER_SECONDS)


async def _wait_for_a_picture(run: PlayRecorder) -> Screenshot:
    screenshot = await run.look()
    for _ in range(MAX_LOADING_SECONDS):
        if not screenshot.flat:
            break
        await run.skip(1)
        screenshot = await run.look()
    return screenshot


async def _press_start(run: PlayRecorder, pressed: set[str]) -> bool:
    """Presses the keys that the page names, and its buttons that start. True if it found any."""
    for _ in range(MAX_MENUS):
        controls = await run.tab.order("controls")
        for name in controls["keys"]:
            key = code_of(name) if len(name) == 1 else name.capitalize()
            if key in KEYS and key not in pressed:
                pressed.add(key)
                await run.act(TAP, key, starts=True)
        fresh = [button for button in controls["starts"] if button["label"] not in pressed]
        if not fresh:
            break
        pressed.add(fresh[0]["label"])
        x, y = fresh[0]["at"]
        await run.act(0, click=(x, y), starts=fresh[0]["sure"])
        await run.act(0.1)
    return bool(pressed)
