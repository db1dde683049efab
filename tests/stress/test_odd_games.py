"""Games that hold what no game should, used in the window as a creator would."""

import contextlib
import os
import stat

import pytest

from studio.base.config.settings import Settings, save_settings
from studio.base.errors import StudioError
from studio.base.records import events
from studio.workspace.duplicate import duplicate
from studio.workspace.export.preparation import prepare
from tests.support.creator import open_window
from tests.support.guarding import set_rules
from tests.support.machine import put
from tests.support.samples.assets import png
from tests.support.samples.games import GAME, put_game
from tests.support.servers.model_server import Call, ModelServer, Say
from tests.support.turns import choice_for, read, run, write
from tests.support.waiting import until

HUGE = 2**31
BESIDE_THE_PAGE = (
    *("package.json", "package-lock.json", "tweaks.json", "AGENTS.md", "CLAUDE.md", "README.md"),
    *(".npmrc", ".gitignore", "vite.config.js", "agent-tools/tool.json", "CREDITS.md", ".env"),
    *(".git/config", ".git/HEAD", "notes"),
)
ONE_BY_ONE = ("index.html", "game.js", "assets", "attachments", ".git")
FLOOD = """let said = 0;
setInterval(() => {
  for (let n = 0; n < %d; n++) console[['log', 'warn', 'error'][n %% 3]](said++, 'x'.repeat(2000));
}, 50);
"""


def make_huge(path):
    with path.open("wb") as file:
        file.seek(HUGE // 2)
        file.write(b"middle")
        file.truncate(HUGE)


ODD = {"fifo": os.mkfifo, "loop": lambda path: path.symlink_to(path.name), "huge": make_huge}


def put_odd_game(folder, script=GAME):
    fetches = "for (const name of ['fifo', 'loop']) fetch(`assets/${name}.png`);\n"
    put_game(folder, fetches + script)
    put(folder / "assets/hero.png", png())
    (folder / "assets/round").symlink_to("..")
    for name, make in ODD.items():
        make(folder / f"assets/{name}.png")
    return folder


def kinds_in(folder):
    found = {path.relative_to(folder): path.lstat() for path in folder.rglob("*")}
    return {p: (s.st_mode, s.st_size) for p, s in found.items() if not stat.S_ISDIR(s.st_mode)}


def room_taken(folder):
    return sum(path.lstat().st_blocks * 512 for path in folder.rglob("*"))


async def export(chat, out):
    async with prepare(chat.workspace, out) as prepared:
        return prepared


@pytest.fixture
def server():
    with ModelServer() as started:
        save_settings(Settings(models=(choice_for(started),)))
        yield started


async def test_a_fifo_a_loop_and_2_gb_hold_nothing_up_and_stay_as_they_are(
    qtbot, server, home, full
):
    folder = put_odd_game(home / "game")
    before = kinds_in(folder)
    async with open_window() as creator:
        creator.window.open_folder(folder)
        await creator.sees_in_game("#112244")
        await creator.open_tab("Assets")
        grid = await creator.find("The game’s assets")
        await until(lambda: {each.name for each in grid.assets} == {"hero.png", "huge.png"})

        chat, studio = creator.window.workspace.chat, creator.studio
        tries = [*(read(f"assets/{name}.png") for name in ODD), write("assets/fifo.png")]
        looks = [Call("list_files"), Call("search", {"pattern": "fillRect"})]
        server.steps[:] = [Say(calls=tries + looks), "Done."]
        await creator.say("Look round")
        await creator.turn_ends()
        history = chat.history()
        statuses = [each.status for each in history if isinstance(each, events.ToolResult)]
        assert statuses == ["error"] * len(tries) + ["ok"] * len(looks)
        assert history[-1].status == "completed"
        await creator.sees("leaves them as they are: assets/fifo.png, assets/huge.png")

        put(folder / "later.txt")
        await chat.rewind(chat.checkpoints.history()[0].id)
        assert kinds_in(folder) == before
        copy = await duplicate(studio.library, chat.game, lambda _: None)
        assert copy.left_out == ["assets/fifo.png"]
        with (copy.game.folder / "assets/huge.png").open("rb") as file:
            file.seek(HUGE // 2 - 1)
            assert (file.read(8), file.seek(0, os.SEEK_END)) == (b"\0middle\0", HUGE)
        with pytest.raises(StudioError, match=r"over 2 GB.*assets/huge\.png"):
            await export(chat, home / "game.zip")
        assert room_taken(home) < 50 * 10**6
        if full:
            (folder / "assets/huge.png").unlink()
            packed = await export(chat, home / "game.zip")
            assert packed.files == ("assets/hero.png", "game.js", "index.html")


@pytest.mark.timeout(900)
@pytest.mark.parametrize("kind", ODD)
async def test_no_file_that_the_studio_reads_can_hold_it_up(bench, home, kind, full):
    """Expect a result or a refusal in words for each odd file."""
    set_rules(deny=["Read(notes/diary.txt)"])
    for number, names in enumerate([BESIDE_THE_PAGE, *zip(ONE_BY_ONE * full)]):
        folder = put_game(home / f"game {number}").parent
        for path in (folder / name for name in names):
            path.parent.mkdir(exist_ok=True)
            path.unlink(missing_ok=True)
            ODD[kind](path)
        before, bench.game = kinds_in(folder), bench.studio.open_game(folder)
        bench.new_chat()
        ending = await bench.turn(run("echo alive"), "Done.")
        assert ending.status == "completed", f"{ending.error} {names}"
        with contextlib.suppress(StudioError):
            await bench.chat.workspace.live.start()
        with contextlib.suppress(StudioError):
            if full:
                await export(bench.chat, home / "game.zip")
        assert kinds_in(folder) == before
        await bench.studio.close_game(bench.game)


async def test_a_page_that_floods_the_console_leaves_the_window_usable(qtbot, server, home, full):
    folder = put_odd_game(home / "game", GAME + FLOOD % (2000 if full else 30))
    async with open_window() as creator:
        creator.window.open_folder(folder)
        await creator.sees_in_game("#112244")
        await creator.open_tab("Console")
        lines = await creator.find("Console")
        server.steps[:] = [Call("playtest"), "It talks a lot."]
        await creator.say("Play it")
        await creator.turn_ends()
        chat = creator.window.workspace.chat
        [result] = [each for each in chat.history() if isinstance(each, events.ToolResult)]
        assert (result.status, "xxx" in result.text) == ("ok", True)
        assert len(result.text) < 50_000
        assert 0 < len(lines.toPlainText()) < 5 * 10**6
        await creator.click("Games")
        await until(lambda: creator.window.workspace is None)
    assert room_taken(home) < 20 * 10**6
