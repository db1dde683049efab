"""Runs one check in a tab. However the check or the game misbehaves, there is a result."""

import asyncio
from collections.abc import Callable
from posixpath import normpath
from urllib.parse import quote

from studio.base.records.checks import CHECKS_FOLDER, MAX_CHECK_PICTURES, CheckResult, CheckRun
from studio.base.records.play import SCREENS, Screen
from studio.base.records.playtest import GameError
from studio.runtimes.web import CHECK_SUFFIX
from studio.runtimes.web.driver.replays import recordings_among
from studio.runtimes.web.driver.tab import Crashed, Frozen, StepFailed, Tab
from studio.runtimes.web.preview.server import PreviewServer

CHECK_SECONDS = 120  # Of real time. An hour of a plain game takes about a third of that.

_TOO_SLOW = (
    "It did not end within {:g} s of real time. Split a long check, and have the game cover or "
    "clear its whole canvas in each frame, so that painting can be skipped."
)


async def run_check(
    tab: Tab,
    server: PreviewServer,
    check: CheckRun,
    *,
    seconds: float | None = CHECK_SECONDS,
    on_loaded: Callable[[str, Screen], object] = lambda title, screen: None,
) -> CheckResult:
    """Run a check in a new tab. Its pictures stay in `tab.screenshots`.

    `on_loaded` hears the check's title and screen, before the game loads.
    """
    file = f"{CHECKS_FOLDER}/{check.name}{CHECK_SUFFIX}"
    served = {normpath(f"/{CHECKS_FOLDER}/{path}"): text for path, text in check.files.items()}
    server.own_files |= served
    tab.find_recording = recordings_among(check.files)
    title, gave_input, failure = check.name, False, None
    try:
        async with asyncio.timeout(seconds) as limit:
            about = await tab.order("loadCheck", server.url + quote(file))
            title = about["title"] or title
            if (screen := SCREENS.get(about["device"])) is None:
                message = f"Its device is “{about['device']}”. Use one of: {', '.join(SCREENS)}."
                raise StepFailed(GameError(message, file, _line_of("device", check)))
            on_loaded(title, screen)
            await tab.load(screen)
            gave_input = (await tab.order("runCheck", MAX_CHECK_PICTURES))["gaveInput"]
        failure = next(iter(await tab.findings.errors()), None)  # As a dev server reports them.
    except StepFailed as failed:
        failure = failed.error
    except Frozen:
        message = "It stopped answering: the check or the game is in an endless loop."
        failure = await _at_last_place(tab, message)
    except Crashed as crash:
        failure = await _at_last_place(tab, f"The page crashed: {crash}.")
    except TimeoutError:
        if not limit.expired():
            raise
        failure = await _at_last_place(tab, _TOO_SLOW.format(seconds))
    finally:
        for path in served:
            server.own_files.pop(path, None)
    if failure is None:
        return CheckResult(check.name, title, True, "", "", 0, tab.game_seconds, (), gave_input)
    if not failure.file:
        failure = GameError(failure.message, file, _line_of("export default", check))
    return CheckResult(
        check.name, title, False, failure.message, failure.file, failure.line, tab.game_seconds
    )


async def _at_last_place(tab: Tab, message: str) -> GameError:
    return await tab.findings.place(message, *(tab.check_place or ("", 0)))


def _line_of(words: str, check: CheckRun) -> int:
    """Find the first line of the check with these words, or else give 1."""
    before, found, _ = check.files.get(check.name + CHECK_SUFFIX, "").partition(words)
    return before.count("\n") + 1 if found else 1
