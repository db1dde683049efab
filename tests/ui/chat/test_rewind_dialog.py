import os

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from studio.base.paths import data_folder
from studio.games.checkpoints import UnsureVersion, exclusions
from studio.games.checkpoints.storage.room import Disk, Room
from studio.ui.chat.rewind_dialog import rows_for, version_rows
from tests.games.checkpoints.games import is_stored
from tests.support.machine import put
from tests.support.turns import run
from tests.support.waiting import until


async def test_the_dialog_and_the_card_name_what_cannot_be_restored(talker, server, home):
    put(home / "plans/tools")
    server.steps = [run("rm tools; mkdir -p tools/node_modules; mkfifo pipe"), "Done."]
    await talker.say("Tidy up")
    await talker.turn_ends()
    await talker.click("Rewind to here")
    await talker.sees("Cannot be restored, as something unsaved is in the way: tools.")
    await talker.sees("Not in that checkpoint, and left as it is now: pipe.")
    await talker.click("Rewind")
    await talker.sees("The game went back only in part. Not restored: tools.")
    assert "rewound" not in talker.words()


async def test_a_save_during_a_command_that_replaced_it_can_be_seen_and_kept(talker, server, home):
    levels, store = put(home / "plans/levels.txt", "old"), talker.window.workspace.game.id
    waits = "touch began; until test -e .vite; do sleep 0.01; done"
    server.steps = [run(f"{waits}; echo agent > levels.txt"), "Done."]
    await talker.say("Tidy up")
    await until((home / "plans/began").exists)
    put(levels, "mine")
    await until(lambda: is_stored(data_folder("checkpoints", store), b"mine"))
    (home / "plans/.vite").mkdir()
    await talker.turn_ends()
    await talker.click("Rewind to here")
    await talker.sees("Changed while a command ran: began, levels.txt.")
    await talker.click("Choose any to keep")
    shown = await talker.find("Changed during a command")
    assert [shown.item(n).text().partition(", recorded")[0] for n in range(shown.count())] == [
        "began",
        "levels.txt, version 1 of 2",
        "levels.txt, version 2 of 2",
    ]
    for row in (2, 1):  # A file has one version, so the second tick takes the first away.
        shown.setCurrentRow(row)
        QTest.keyClick(shown, Qt.Key.Key_Space)

    await talker.click("Rewind")
    await talker.sees("1 of your own changes was kept")
    assert (levels.read_text(), (home / "plans/began").exists()) == ("mine", False)


async def test_a_large_file_that_came_during_a_command_goes_only_if_ticked(talker, server, home):
    game, size = home / "plans", exclusions.MAX_FILE_BYTES + 1
    server.steps = [run(f"truncate -s {size} junk; until test -e go; do sleep 0.01; done"), "Done."]
    await talker.say("Tidy up")
    await until((game / "junk").exists)
    os.truncate(put(game / "sky.psd"), size)
    put(game / "go")
    await talker.turn_ends()
    await talker.click("Rewind to here")
    await talker.sees("changed while a command ran, and too large to save: junk, sky.psd.")
    assert talker.front.delete == []
    await talker.click("Delete these large files for good, which frees 419.4 MB")
    await talker.sees("Undo cannot bring the ticked files back.")
    shown = await talker.find("To delete for good")
    assert [shown.item(n).text() for n in range(2)] == ["junk, 209.7 MB", "sky.psd, 209.7 MB"]
    shown.setCurrentRow(1)
    QTest.keyClick(shown, Qt.Key.Key_Space)
    await talker.click("Rewind")
    await talker.sees("rewound")
    assert ((game / "junk").exists(), (game / "sky.psd").exists()) == (False, True)


@pytest.mark.full
async def test_a_runaways_many_files_are_shown_by_folder_and_deleting_them_restores_the_art(
    talker, server, home, monkeypatch
):
    art = [put(home / f"plans/art/{number}.png", "mine") for number in range(300)]
    monkeypatch.setattr(Disk, "of", lambda _: Disk(Room(40 << 20, 10**6), Room(2**30, 0)))
    server.steps = [run("for n in $(seq 0 599); do printf %9999s $n > art/$n.png; done"), "Done."]
    await talker.say("Draw")
    await talker.turn_ends()
    await talker.click("Rewind to here")
    await talker.sees("Restored only if you tick the box that deletes what is there now: art/ (")
    await talker.click(next(each for each in talker.words().split("\n") if "for good, " in each))
    shown = await talker.find("To delete for good")
    assert (shown.count(), shown.item(0).text()[:6]) == (1, "art/ (")
    await talker.click("Rewind")
    await talker.sees("rewound")
    assert [each.read_text() for each in art[0].parent.iterdir()] == ["mine"] * 300


def test_very_many_changes_are_listed_by_folder_and_none_is_dropped():
    paths = [f"art/{n}.png" for n in range(50_000)] + [f"level-{n}.txt" for n in range(300)]
    rows = rows_for(paths)
    assert [each.text for each in (*rows[:2], rows[-1])] == [
        "art/ (50,000 files)",
        "level-0.txt",
        "and 101 more",
    ]
    assert [path for each in rows for path in each.paths] == paths


def test_a_replaced_version_can_be_chosen_however_many_files_the_command_wrote():
    paths = [*(f"art/{n}.png" for n in range(300)), "levels.txt", "levels.txt"]
    versions = [UnsureVersion(p, n, "2026-01-01T00:00:00+00:00") for n, p in enumerate(paths)]
    assert [(e.text.partition(", recorded")[0], e.versions) for e in version_rows(versions)] == [
        ("art/ (300 files)", versions[:300]),
        ("levels.txt, version 1 of 2", [versions[300]]),
        ("levels.txt, version 2 of 2", [versions[301]]),
    ]
