"""A runtime and its view are all that a new kind of game needs: two lines register them."""

import json
import zipfile

import pytest
from PySide6.QtWidgets import QAbstractButton

from studio.base.config.settings import Settings, save_settings
from studio.base.records import events
from studio.runtimes import detect
from studio.ui import views
from studio.workspace.assets.inventory import read_asset
from studio.workspace.export import writer
from studio.workspace.export.preparation import prepare
from tests.runtimes.story_runtime import STORY, StoryPreview, StoryRuntime
from tests.support.creator import open_window
from tests.support.machine import put
from tests.support.servers.model_server import Call, ModelServer
from tests.support.turns import choice_for, read, write
from tests.support.waiting import until


@pytest.fixture(autouse=True)
def story_runtime(monkeypatch):
    monkeypatch.setattr(detect, "RUNTIMES", (StoryRuntime(), *detect.RUNTIMES))
    monkeypatch.setitem(views.PREVIEWS, "story", StoryPreview)


async def test_a_turn_is_instructed_played_and_repaired_by_the_games_runtime(bench):
    put(bench.folder / STORY, "Once. The end")
    ending = await bench.turn(
        *(read(STORY), write(STORY, "Twice."), "Done."),
        *(write(STORY, "Twice. The end"), "Mended."),
    )
    sent = json.dumps(bench.server.requests[0])
    assert ("You make stories" in sent, "Keep the story in" in sent) == (True, True)
    assert ("no CDNs" in sent, "tweaks.json" in sent) == (False, False)
    [repair] = bench.of(events.Nudged)
    assert "It has no end." in repair.text
    assert [each.report.ok for each in bench.of(events.Playtested)] == [False, True]
    assert ending.playtest_ok


async def test_a_folder_that_no_other_runtime_takes_is_a_browser_game(bench):
    await bench.turn("Hello.")
    sent = json.dumps(bench.server.requests[0])
    assert ("You make browser games" in sent, "no CDNs" in sent) == (True, True)


async def test_checkpoints_skip_what_any_runtime_generates(bench, tmp_path):
    for name in (STORY, "printed/page", "node_modules/a/index.js", "drafts/page"):
        put(bench.folder / name)
    checkpoints = detect.checkpoints_of(bench.game)
    checkpoints.copy_to(checkpoints.save("First", "manual").id, tmp_path / "copy")
    assert sorted(each.name for each in (tmp_path / "copy").iterdir()) == ["drafts", STORY]


async def test_a_runtime_exports_its_own_files_and_need_have_no_packages(bench, tmp_path):
    put(bench.folder / STORY, "Once. The end")
    [result] = await bench.results(Call("install_packages", {"packages": ["three"]}), "Sorry.")
    assert (result.status, "no packages" in result.text) == ("error", True)
    out = tmp_path / "story.zip"
    async with prepare(bench.chat.workspace, out) as prepared:
        await writer.write(prepared, out)
    with zipfile.ZipFile(out) as archive:
        assert archive.read(STORY) == b"Once. The end"


def test_assets_follow_the_runtimes_folder_and_formats(tmp_path):
    put(tmp_path / "fox.tga"), put(tmp_path / "fox.psd")

    def state():
        advice = [read_asset(tmp_path, name)[0].advice for name in ("fox.tga", "fox.psd")]
        return detect.asset_root_of(tmp_path).folder, [
            a.partition("Save it as ")[2] for a in advice
        ]

    assert state() == ("assets", ["PNG, JPEG or WebP instead."] * 2)
    put(tmp_path / STORY)
    assert state() == ("plates", ["", "TGA instead."])


async def test_the_stage_changes_view_with_the_runtime_and_offers_only_what_it_can_do(qtbot, home):
    folder = put(home / "game/index.html", '<body style="background:#12ab34">').parent
    with ModelServer() as server:
        save_settings(Settings(models=(choice_for(server),)))
        async with open_window() as creator:
            creator.window.open_folder(folder)
            await creator.sees_in_game("#12ab34")
            buttons = [await creator.find(name, QAbstractButton) for name in ("Pause", "Mute")]

            buttons.append(creator.window.workspace.stage.play.commands["open_in_browser"])

            put(folder / STORY, "Once upon a time")
            await creator.click("Reload")
            await creator.sees("Once upon a time")
            assert [each.isEnabled() for each in buttons] == [False] * 3

            (folder / STORY).unlink()
            await creator.click("Reload")
            await creator.sees_in_game("#12ab34")
            await until(lambda: all(each.isEnabled() for each in buttons))
