"""Playing a game in the real WebEngine."""

import os
import signal
from pathlib import Path

import pytest
import shiboken6
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from studio.base.errors import StudioError
from studio.base.rate_limit import MAX_DISTINCT
from studio.base.text import MAX_TEXT
from studio.runtimes.web.preview.qt.web_game_view import WebGameView
from tests.runtimes.web.preview.stage import Stage, write
from tests.support.waiting import until

CANVAS = '<body style="margin:0"><canvas id="c" width="320" height="240"></canvas>'


def plain(colour: str, script: str = "") -> dict[str, str]:
    return {"index.html": f'<body style="background:{colour}"><script>{script}</script>'}


async def test_a_canvas_game_made_of_modules_is_drawn_and_takes_real_keys(stage: Stage) -> None:
    game = await stage.open(
        {
            "Index.HTML": CANVAS + '<p>é</p><script type="module" src="/src/main.js"></script>',
            "src/main.js": """
                import {paint} from './päint %231.mjs';
                paint('#ff0000');
                onkeydown = event => event.isTrusted && event.code == 'Space' && paint('#0000ff');
            """,
            "src/päint #1.mjs": """export function paint(colour) {
                const pen = c.getContext('2d');
                pen.fillStyle = colour; pen.fillRect(0, 0, 320, 240);
            }""",
        }
    )
    await game.shows("#ff0000")
    game.view.activateWindow()
    game.view.setFocus()
    await until(game.view.input_target().hasFocus)
    QTest.keyClick(game.view.input_target(), Qt.Key.Key_Space)
    await game.shows("#0000ff")
    assert await game.evaluate("[isSecureContext, document.body.innerText.trim()]") == [True, "é"]
    assert (game.loads, game.problems, game.missing, game.blocked) == ([True], [], [], [])


async def test_webgl_is_drawn_without_a_gpu(stage: Stage) -> None:
    script = """const gl = c.getContext('webgl2');
        (function frame() {
            gl.clearColor(0, 1, 0, 1); gl.clear(gl.COLOR_BUFFER_BIT); requestAnimationFrame(frame);
        })();"""
    game = await stage.open({"index.html": f"{CANVAS}<script>{script}</script>"})
    await game.shows("#00ff00")


async def test_a_reload_shows_the_newest_files_and_stays_muted(stage: Stage) -> None:
    leaving = "onbeforeunload = event => { localStorage.left = 'yes'; event.preventDefault() }"
    game = await stage.open(plain("#ff0000", leaving))
    await game.shows("#ff0000")
    await game.on_click("location.hash = 'level2'")
    assert not game.page.isAudioMuted()
    game.view.set_muted(True)
    write(game.server.folder, plain("#0000ff"))
    game.view.reload()
    await game.shows("#0000ff")
    assert game.page.isAudioMuted()
    assert await game.evaluate("localStorage.left") == "yes"


async def test_a_service_workers_cache_does_not_hide_the_newest_files(stage: Stage) -> None:
    worker = """
        oninstall = event => event.waitUntil(caches.open('v1').then(cache => cache.add('/')));
        onfetch = event => event.respondWith(caches.match(event.request));
    """
    register = "navigator.serviceWorker.register('worker.js')"
    game = await stage.open({**plain("#ff0000", register), "worker.js": worker})
    await game.evaluate("navigator.serviceWorker.ready")
    write(game.server.folder, plain("#0000ff"))
    game.view.reload()
    await game.shows("#0000ff")


async def test_a_game_with_no_page_fails_to_load_until_one_is_written(stage: Stage) -> None:
    game = await stage.open({})
    assert (game.loads, game.missing) == ([False], ["index.html"])
    write(game.server.folder, plain("#0000ff"))
    game.view.reload()
    await game.shows("#0000ff")
    await until(lambda: game.loads == [False, True])


@pytest.mark.parametrize("body", ["", "console.error(Math.random())"], ids=["quiet", "flooding"])
async def test_a_reload_replaces_a_game_that_is_stuck_in_a_loop(stage: Stage, body: str) -> None:
    game = await stage.open(plain("#ff0000"))
    game.page.runJavaScript(f"alert('stuck'); for (;;) {{ {body} }}")
    await until(lambda: game.messages)
    stuck = Path(f"/proc/{game.page.renderProcessPid()}")
    write(game.server.folder, plain("#0000ff"))
    game.view.reload()
    await game.shows("#0000ff")
    await until(lambda: not stuck.exists())
    assert not game.crashes


async def test_a_crash_is_reported_and_a_reload_recovers(stage: Stage) -> None:
    game = await stage.open(plain("#ff0000"))
    assert game.page.renderProcessPid() > 0
    os.kill(game.page.renderProcessPid(), signal.SIGKILL)
    await until(lambda: game.crashes)
    write(game.server.folder, plain("#0000ff"))
    game.view.reload()
    await game.shows("#0000ff")


async def test_errors_come_with_the_games_own_file_and_line(stage: Stage) -> None:
    game = await stage.open(
        {
            "index.html": "<script>console.log('fine'); console.warn('fine')\n"
            "console.error('inline')</script>\n"
            "<script src='src/my game.js?v=2'></script><img src='art/hero.png'>",
            "src/my game.js": "Promise.reject(new Error('later'));\n\njump();",
        }
    )
    await until(lambda: len(game.problems) >= 3)
    assert game.problems == [
        ("inline", "index.html", 2),
        ("Uncaught ReferenceError: jump is not defined", "src/my game.js", 3),
        ("Uncaught (in promise) Error: later", "src/my game.js", 1),
    ]
    assert game.missing == ["art/hero.png"]


async def test_a_flood_of_errors_is_cut_short_and_a_reload_counts_anew(stage: Stage) -> None:
    script = """console.error('x'.repeat(1e5));
        for (let i = 0; i < 400; i++) console.error('error ' + (i >> 1));
        alert('done')"""
    game = await stage.open(plain("#ff0000", script))
    await until(lambda: game.messages)
    assert len(game.problems) == len(set(game.problems)) == MAX_DISTINCT
    assert len(game.problems[0][0]) == MAX_TEXT
    game.view.reload()
    await until(lambda: len(game.problems) == 2 * MAX_DISTINCT)


async def test_alert_confirm_and_prompt_never_wait(stage: Stage) -> None:
    game = await stage.open(plain("#ff0000"))
    asked = "[alert('You win!'), confirm('Again?'), prompt('Name?', 'Ada'), prompt('Name?')]"
    assert await game.evaluate(asked) == [None, True, "Ada", "Player"]
    assert game.messages == ["You win!"]
    await game.evaluate("Array.from({length: 40}, () => alert('Again'))")
    assert 1 < len(game.messages) < 40


async def test_saves_outlast_the_view_and_the_server(stage: Stage, tmp_path: Path) -> None:
    for visit in range(1, 5):
        game = await stage.open(plain("#ff0000"), storage=tmp_path / "saves")
        count = "localStorage.visits = Number(localStorage.visits ?? 0) + 1"
        assert await game.evaluate(count) == visit
        await game.close()
    other = await stage.open(plain("#ff0000"), game_id="b2", storage=tmp_path / "saves")
    assert await other.evaluate("localStorage.visits") is None


async def test_saves_in_memory_go_with_a_release_and_the_view_works_again(stage: Stage) -> None:
    game = await stage.open(plain("#ff0000"))
    assert await game.evaluate("localStorage.best = '7'") == "7"
    page, profile = game.page, game.page.profile()
    game.view.release()
    game.view.release()
    game.view.reload()
    assert game.view.picture().isNull()
    await until(lambda: not shiboken6.isValid(page) and not shiboken6.isValid(profile))
    game.view.show_game(game.server)
    await game.shows("#ff0000")
    assert await game.evaluate("localStorage.best") is None


async def test_a_view_may_be_released_from_its_own_signal(stage: Stage) -> None:
    game = await stage.open(plain("#ff0000"))
    game.view.message.connect(game.view.release)
    game.page.runJavaScript("alert('bye')")
    await until(lambda: game.view.picture().isNull())


async def test_a_view_that_is_deleted_without_a_release_goes_quietly(stage: Stage) -> None:
    game = await stage.open(plain("#ff0000"))
    view, profile = game.view, game.page.profile()
    game.view = WebGameView(None)
    view.deleteLater()
    await until(lambda: not shiboken6.isValid(profile))


@pytest.mark.qt_log_ignore("Unable to create new profile")
async def test_two_views_cannot_share_a_folder_of_saves(stage: Stage, tmp_path: Path) -> None:
    game = await stage.open(plain("#ff0000"), storage=tmp_path / "saves")
    second = WebGameView(tmp_path / "saves")
    with pytest.raises(StudioError, match="already open"):
        second.show_game(game.server)
    game.view.release()
    second.show_game(game.server)
    second.release()
