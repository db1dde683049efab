from studio.ui.chat.rewind_dialog import rows_for
from tests.support.machine import put
from tests.support.turns import run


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


def test_very_many_changes_are_listed_by_folder_and_none_is_dropped():
    paths = [f"art/{n}.png" for n in range(50_000)] + [f"level-{n}.txt" for n in range(300)]
    rows = rows_for(paths)
    assert [each.text for each in (*rows[:2], rows[-1])] == [
        "art/ (50,000 files)",
        "level-0.txt",
        "and 101 more",
    ]
    assert [path for each in rows for path in each.paths] == paths
