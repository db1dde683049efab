import asyncio
import json
import os
import subprocess
import sys

import pytest

from studio.base.errors import StudioError
from studio.files.temp_folder import temporary_folder
from studio.runtimes.detect import checkpoints_of
from studio.runtimes.web.build import build, copy_of
from studio.runtimes.web.build.run_build import relative_base
from studio.runtimes.web.npm import install, packages_ready, plan_install
from studio.runtimes.web.project import Project, read_project
from studio.workspace.checkpoint_preview import saved_version
from tests.runtimes.web.export.games import copies_in, lay, state_of, texts, with_build
from tests.support.machine import CANARY, mark, processes_with, put
from tests.support.servers.registry import Registry
from tests.support.servers.sites import Site
from tests.support.waiting import until

SCRIPTED = Project("scripts", build="build")


async def built(sandbox, game, project=SCRIPTED, lines=None):
    """The site's place in the copy, its page, and its files."""
    async with copy_of(sandbox, game) as copy:
        on_line = ([] if lines is None else lines).append
        site, page = await build(sandbox, game.folder, copy, project, on_line)
        return str(site.relative_to(copy)), page, texts(site)


async def test_a_copy_holds_the_game_and_follows_nothing_out_of_it(
    sandbox, game, folder, home, temporary
):
    lay(folder, {"index.html": "now", ".env": "A=1", ".git/config": "", ".mcp.json": "{}"})
    (folder / "out").symlink_to(put(home / "secret/tax.txt").parent)
    (folder / "full").symlink_to(folder / "index.html")
    os.mkfifo(folder / "pipe")
    async with copy_of(sandbox, game) as copy:
        assert sorted(os.listdir(copy)) == [".env", "full", "index.html", "out"]
        assert (copy / "out").is_symlink()
        assert (copy / "full").resolve() == copy / "index.html"
    assert not copies_in(temporary)
    assert (home / "secret/tax.txt").read_text() == CANARY
    assert checkpoints_of(game).history() == []


async def test_a_copy_of_a_checkpoint_is_removed_after_an_error(sandbox, game, folder, temporary):
    put(folder / "index.html", "then")
    saved = checkpoints_of(game).save("", "manual")
    put(folder / "index.html", "now")

    async def look():
        async with copy_of(sandbox, game, await saved_version(game, saved.id)) as copy:
            raise KeyError((copy / "index.html").read_text())

    with pytest.raises(KeyError, match="then"):
        await look()
    assert not copies_in(temporary)


async def test_what_a_killed_studio_left_is_swept_and_a_live_copy_is_not(temporary):
    code = """import asyncio, os
from studio.files.temp_folder import temporary_folder
async def main():
    async with temporary_folder():
        os._exit(0)
asyncio.run(main())"""
    async with temporary_folder() as live:
        subprocess.run([sys.executable, "-c", code], check=True)
        assert len(copies_in(temporary)) == 2
        async with temporary_folder() as newer:
            assert set(copies_in(temporary)) == {live, newer}


async def test_a_copy_gets_the_games_packages_or_cached_ones_or_none(
    sandbox, game, folder, monkeypatch
):
    async def depend_on(version, *, installed=True):
        put(folder / "package.json", json.dumps(manifest | {"dependencies": {"dice": version}}))
        (folder / "package-lock.json").unlink(missing_ok=True)
        if installed:
            plan = await plan_install(folder, read_project(folder))
            await install(sandbox, folder, plan, on_progress=print)
        return checkpoints_of(game).save("", "manual").id

    script = "write('node_modules/.vite/x', ''); write('node_modules/dice/mine', '');"
    with_build(folder, script + "write('dist/index.html', require('dice'))")
    manifest = json.loads((folder / "package.json").read_text())
    with Registry() as registry:
        registry.use(monkeypatch)
        for version in ("1.0.0", "2.0.0"):
            registry.add("dice", version, {"index.js": f"module.exports = '{version}'"})
        never, old = await depend_on("3.0.0", installed=False), await depend_on("1.0.0")
        same = await depend_on("2.0.0")
        put(folder / "node_modules/dice/index.js", "module.exports = 'as installed'")
        before, asked = state_of(folder), len(registry.requests)
        assert (await built(sandbox, game))[2] == {"index.html": "as installed"}
        async with copy_of(sandbox, game, await saved_version(game, same)) as copy:
            assert "as installed" in (copy / "node_modules/dice/index.js").read_text()
        assert state_of(folder) == before
        async with copy_of(sandbox, game, await saved_version(game, old)) as copy:
            assert "1.0.0" in (copy / "node_modules/dice/index.js").read_text()
        async with copy_of(sandbox, game, await saved_version(game, never)) as copy:
            assert not packages_ready(copy, read_project(copy))
        assert len(registry.requests) == asked
        assert state_of(folder).keys() == before.keys()


async def test_a_build_has_no_network_and_cannot_change_the_game(sandbox, game, folder):
    with Site() as site:
        fetch = f"curl -sf --noproxy '' -o /dev/null {site.url}a && echo reached"
        site.files["/a"] = b"a"
        touch = f"touch {folder}/planted && echo changed"
        script = f"{fetch}; {touch}; mkdir dist; echo new > dist/index.html"
        lay(folder, {"package.json": json.dumps({"scripts": {"build": script}})})
        with sandbox.open_domains([site.url.split("/")[2]]):
            lines, before = [], state_of(folder)
            await built(sandbox, game, lines=lines)
            assert not {"reached", "changed"} & set(lines)
            assert state_of(folder) == before
            assert (await sandbox.run(f"{fetch}; {touch}")).stdout == "reached\nchanged\n"


PAGE = '<script src="game.js"></script>'
NEW_SITE = "write('{0}/index.html', `" + PAGE + "`); write('{0}/game.js', 'new')"
STALE = {"dist/index.html": PAGE, "dist/game.js": "stale"}
ONLY_IF_CHANGED = """const read = name => fs.existsSync(name) && fs.readFileSync(name, 'utf8');
if (read('{0}') !== 'new') write('{0}', 'new')"""


@pytest.mark.parametrize(
    ("script", "files", "place", "page", "code"),
    [
        pytest.param(NEW_SITE.format("docs"), STALE, "docs", "index.html", "game.js", id="docs"),
        pytest.param(
            NEW_SITE.format("release/web") + ";write('coverage/index.html', '')",
            STALE | {"src/index.html": PAGE},
            *("release/web", "index.html", "game.js"),
            id="an odd folder",
        ),
        pytest.param(
            "write('dist/game.js', 'new')",
            STALE | {"index.html": '<script src="dist/game.js"></script>'},
            *(".", "index.html", "dist/game.js"),
            id="a bundle beside a page that stays",
        ),
        pytest.param(
            ONLY_IF_CHANGED.format("public/js/game.js"),
            {
                "public/index.html": '<script src="/js/game.js"></script>',
                "public/js/game.js": "new",
            },
            *("public", "index.html", "js/game.js"),
            id="a tool that leaves an equal file alone",
        ),
        pytest.param(
            "write('dist/src/play.html', '<script src=../game.js>'); write('dist/game.js', 'new')",
            {},
            *("dist", "src/play.html", "game.js"),
            id="a page deep in the output",
        ),
    ],
)
async def test_fresh_output_is_found_wherever_it_was_put(
    sandbox, game, folder, script, files, place, page, code
):
    with_build(folder, script, files)
    found = await built(sandbox, game)
    assert (*found[:2], found[2][code]) == (place, page, "new")


async def test_stale_code_leaves_the_output_and_hand_made_files_stay(sandbox, game, folder):
    script = (
        "write('dist/index.html', '<script src=new.js></script><script src=mine.js></script>');"
    )
    kept = {"dist/mine.js": "mine", "dist/art/fox.png": "art"}
    stale = {"dist/index.html": "stale", "dist/old.js": "stale", "dist/old.js.map": "stale"}
    with_build(folder, script + "write('dist/new.js', 'new')", kept | stale)
    files = (await built(sandbox, game))[2]
    assert files.pop("index.html") != "stale"
    assert files == {"new.js": "new", "mine.js": "mine", "art/fox.png": "art"}


async def test_a_stale_dist_does_not_stand_in_for_a_build_that_makes_nothing(sandbox, game, folder):
    with_build(folder, "", STALE)
    with pytest.raises(StudioError, match="made no page") as failure:
        await built(sandbox, game)
    assert failure.value.code == "build_failed"


async def test_a_failure_is_told_in_plain_lines_with_the_games_own_paths(sandbox, game, folder):
    script = """for (let n = 0; n < 99; n++) console.log('step', n);
    console.error(`\\x1b[31merror\\x1b[0m in ${process.cwd()}/src/fox.ts:3`);
    for (let n = 0; n < 50; n++) console.error('more', n);
    process.exitCode = 2"""
    with_build(folder, script, STALE)
    with pytest.raises(StudioError) as failure:
        await built(sandbox, game)
    assert failure.value.code == "build_failed"
    assert "\nerror in src/fox.ts:3\n" in failure.value.message
    assert len(failure.value.message.splitlines()) < 30


async def test_canceling_ends_the_build_and_removes_the_copy(sandbox, game, folder, temporary):
    seconds = mark()
    put(folder / "package.json", json.dumps({"scripts": {"build": f"sleep {seconds}"}}))
    work = asyncio.create_task(built(sandbox, game))
    await until(lambda: processes_with(seconds))
    work.cancel()
    await asyncio.wait([work])
    assert (processes_with(seconds), copies_in(temporary)) == ([], [])


@pytest.mark.parametrize(
    ("script", "asked"),
    [
        ("tsc && vite build && cp a dist", "tsc && vite build --base=./ && cp a dist"),
        ("vite build --base /fox/ -c a.mjs", "vite build --base=./ -c a.mjs"),
        ("vite -c build/a.js build;ls", "vite -c build/a.js build --base=./;ls"),
        ("vite && npm run build", None),
        ("electron-vite build", None),
        ("vite --config build/a.js", None),
    ],
)
def test_vite_is_asked_for_a_relative_base_wherever_it_is_called(script, asked):
    assert relative_base(script) == (asked or script)


async def test_the_relative_base_reaches_vite_through_other_scripts(sandbox, game, folder):
    scripts = {"build": "npm run web && echo done", "web": "./vite build"}
    put(folder / "vite", '#!/bin/sh\nmkdir dist; echo "$@" > dist/index.html', 0o755)
    put(folder / "package.json", "\ufeff" + json.dumps({"scripts": scripts}))
    project = Project("scripts", scripts=scripts, build="build")
    assert (await built(sandbox, game, project))[2] == {"index.html": "build --base=./\n"}


async def test_with_no_build_script_only_a_page_that_can_work_is_taken(sandbox, game, folder):
    lay(folder, {"public/index.html": PAGE, "public/game.js": "play()"})
    assert (await built(sandbox, game, Project("scripts", dev="dev")))[:2] == (
        "public",
        "index.html",
    )
    put(folder / "public/game.js", "import Phaser from 'phaser'")
    with pytest.raises(StudioError, match="no build script"):
        await built(sandbox, game, Project("scripts", dev="dev"))
