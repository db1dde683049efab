"""A whole play-test: one run that is played and recorded, and the judgement of it."""

import time
from pathlib import Path

from studio.runtimes.web.driver.pictures import as_png
from studio.runtimes.web.driver.tab import Crashed, Frozen, Tab
from studio.runtimes.web.player.protocol import Findings, Job
from studio.runtimes.web.playtest.browser import autoplay
from studio.runtimes.web.playtest.browser.judge import is_blank, responds_to_input
from studio.runtimes.web.playtest.browser.recording import PlayRecorder
from studio.runtimes.web.preview.entry_page import has_page
from studio.runtimes.web.preview.fence import ProxyAddress
from studio.runtimes.web.preview.qt.environment import fence_proxy
from studio.runtimes.web.preview.server import PreviewServer

MAX_RUNS = 3  # Vite reloads the page when it first meets a package, and may meet more then.


async def run_playtest(folder: Path, job: Job, egress: ProxyAddress | None) -> Findings:
    if not job.source.ports and not has_page(folder, job.source):
        raise FileNotFoundError("The sandbox hides the game's page.")
    server = await PreviewServer.start(
        folder, "0", source=job.source, reach=job.reach, egress=egress
    )
    if fault := await server.check_page():
        return Findings(True, False, None, 0, (fault,), (), (), (), ())
    fence_proxy().admit(server)
    for _ in range(MAX_RUNS):
        reloads = server.reloads
        findings = await _play(server, job)
        if server.reloads == reloads or findings.frozen:
            break
    return findings


async def _play(server: PreviewServer, job: Job) -> Findings:
    settings: dict[str, object] = {"epoch": int(time.time()) * 1000, "deaf": False, "canceled": []}
    tab = Tab(server, job.size, settings)
    run, frozen, responds, blank = PlayRecorder(tab), False, None, False
    try:
        await (autoplay.follow(run, job.moves) if job.moves else autoplay.explore(run))
    except Frozen:
        frozen = True
        run.screenshots.append(tab.grab())
    except Crashed as crash:
        tab.findings.note_error(f"The page crashed: {crash}.", "", 0)
    else:
        tab.close()
        again = {**settings, "canceled": tab.canceled}
        responds = await responds_to_input(run.steps, lambda: Tab(server, job.size, again))
        blank = is_blank(run.steps)
    return Findings(
        blank=blank,
        frozen=frozen,
        responds_to_input=responds,
        fps=tab.fps,
        errors=await tab.findings.errors(),
        logged=await tab.findings.logged(),
        missing=tab.findings.missing.items,
        blocked=tab.findings.blocked.items,
        pictures=tuple(map(as_png, run.screenshots)),
    )
