from studio.guard.profiles import load_profile
from studio.hooks import Hooks
from studio.hooks.index import index_path, scripts_of
from studio.ui.settings.hooks_page import HooksPage
from tests.hooks.scripts import add
from tests.support.machine import put
from tests.support.settings_pages import open_page

BY_HAND = """\
# Mine.
version = 1

# The first.
[[Scripts]]
KIND = "turn-end"  # Late.
File = "a.sh"
ON = true

# The second.
[[Scripts]]
kind = "turn-end"
file = "b.sh"
"""


async def test_a_hook_is_made_from_a_template_and_edited(qapp):
    async with open_page(HooksPage) as creator:
        await creator.sees("There are no hooks")
        (await creator.find("Kind")).setCurrentText("Before a step")
        (await creator.find("For")).setCurrentText("careful")
        await creator.type("Name", "guard")
        await creator.click("Add from a template")
        await creator.sees("can block it")
        await creator.type("Script", "#<b>")
        await creator.type("Only these tools", "writefile")
        await creator.click("Save")
        await creator.sees("slip for write_file")
        (await creator.find("Time limit")).setCurrentText("30 s")
        (await creator.find("Only these tools")).setText("write_file, search")
        await creator.click("Save")
        await creator.sees("Before a step · careful · write_file, search")
    [script] = scripts_of("careful")
    assert (script.entry.tools, script.entry.timeout) == (("write_file", "search"), 30)
    assert script.path.read_text().startswith("#<b>#!/usr/bin/env python3\n")


async def test_switching_moving_and_deleting_keep_what_was_written_by_hand(qapp):
    index = put(index_path(None), BY_HAND.replace("\n", "\r\n").encode("utf-16"))
    second = put(index.with_name("b.sh"), "true")
    async with open_page(HooksPage) as creator:
        await creator.sees("a.sh cannot be used: No such file")
        await creator.click("a.sh is on")
        await creator.click("Move b.sh up")
        head, one, two = BY_HAND.replace("true", "false").strip().split("\n\n")
        assert index.read_text() == f"{head}\n\n{two}\n\n{one}\n"
        await creator.click("Delete b.sh")
        assert second.exists()
        await creator.click("Delete it")
    assert (index.read_text(), second.exists()) == (f"{head}\n\n{one}\n", False)


async def test_a_broken_list_and_a_failed_run_are_shown_until_mended(qapp, tmp_path):
    add("turn-start", "a.sh", "echo '<b>oh</b>' >&2; exit 2")
    put(index_path("careful"), "\nscript = 1")
    async with open_page(HooksPage) as creator:
        workspace = creator.studio.workspace(creator.studio.open_game(tmp_path))
        await Hooks(
            workspace.access,
            workspace.sandboxes.main,
            lambda: load_profile("default"),
            "s",
            "t",
            print,
        ).turn_started("x")
        await creator.sees("(at line 2)")
        index_path("careful").unlink()
        await creator.click("Try again")
        await creator.sees("Its last run failed. It ended with status 2. <b>oh</b>")
        await creator.click("Edit a.sh")
        (await creator.find("Script")).setPlainText("true")
        await creator.click("Save")
        assert not creator.visible("Problem")
