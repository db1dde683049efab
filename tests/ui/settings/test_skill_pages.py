import asyncio

import pytest

from studio.base.paths import config_file
from studio.guard.profiles import load_profile
from studio.skills.commands import expand
from studio.skills.memory import read_memory, write_memory
from studio.skills.skills import SkillDraft, load_skill, save_skill
from studio.ui.chat.save_skill_dialog import save_as_skill
from studio.ui.settings.memory_page import MemoryPage
from studio.ui.settings.profiles_page import ProfilesPage
from studio.ui.settings.skills_page import SkillsPage
from studio.ui.widgets.operations import Operations
from tests.support.creator import open_window
from tests.support.guarding import make_profile
from tests.support.machine import put
from tests.support.servers.model_server import ModelServer, Say
from tests.support.settings_pages import open_page
from tests.support.turns import choice_for

pytestmark = pytest.mark.usefixtures("qtbot")


def text_of(name):
    return load_skill(load_profile("default"), name)


async def test_the_creators_notes_replace_newer_ones_only_when_told(tmp_path):
    async with open_page(MemoryPage, tmp_path) as creator:
        game = creator.studio.open_game(tmp_path).id
        await creator.type("Notes", "Mine.")
        write_memory(game, "The agent's.")
        await creator.click("Save")
        await creator.sees("changed the notes meanwhile")
        assert read_memory(game) == "The agent's."
        await creator.click("Keep mine")
        assert read_memory(game) == "Mine."
        await creator.type("Notes", "More. ")
        await creator.click("Done")
        assert read_memory(game) == "More. Mine."


async def test_skills_and_commands_are_copied_made_and_deleted_by_clicks():
    put(config_file("skills/broken/SKILL.md"), "---\noops\n---\n")
    shipped = text_of("game-feel")
    async with open_page(SkillsPage) as creator:
        await creator.sees("broken/SKILL.md cannot be used")
        await creator.click("View game-feel")
        await creator.type("Instructions", "Mine. ")
        await creator.click("Save as my own")
        await creator.sees("Built in, replaced")
        assert text_of("game-feel") == f"Mine. {shipped}"
        for name in ("Edit game-feel", "Delete", "Delete it", "Slash commands", "New"):
            await creator.click(name)
        assert text_of("game-feel") == shipped
        await creator.type("Name", "boss")
        await creator.type("Instructions", "Add $ARGUMENTS.")
        await creator.click("Save")
        await creator.sees("needs a description")
        await creator.type("What it is for", "A boss.")
        await creator.click("Save")
        await creator.find("Edit boss")
    assert expand("/boss a crab", load_profile("default")) == "Add a crab."


async def test_a_skill_from_a_further_folder_is_shown_and_not_changed(home):
    put(home / "more/boss/SKILL.md", "---\ndescription: B.\n---\nThree phases.")
    make_profile("skills = ['~/more']", "default")
    async with open_page(SkillsPage) as creator:
        await creator.click("View boss")
        await creator.type("Instructions", "No. ")
        await creator.sees("Three phases.")
        await creator.click("Done")
    assert text_of("boss") == "Three phases."


async def test_a_profiles_knowledge_is_set_by_clicks(home):
    async with open_page(ProfilesPage) as creator:
        await creator.click("Knowledge")
        for name in ("Keep notes on each game", "Built-in skills"):
            (await creator.find(name)).click()
        await creator.type("Text files to give it in every chat", "~/style.md")
        await creator.type("More folders of commands", "~/more")
        await creator.click("Save")
    profile = load_profile("default")
    assert (profile.memory, profile.skills) == (False, ("shared", "profile"))
    assert profile.attachments == (str(home / "style.md"),)
    assert profile.commands[-1] == str(home / "more")


async def test_a_chat_becomes_a_skill_after_review_and_replaces_one_only_when_told(tmp_path):
    save_skill(SkillDraft("boss", "Old.", "Old."))
    steps = [
        Say("Hello."),
        Say("No."),
        Say("No."),
        Say("---\nname: boss\ndescription: B.\n---\nGo."),
    ]
    with ModelServer(steps) as server:
        async with open_window() as creator:
            studio = creator.studio
            chat = studio.chat_for(studio.open_game(tmp_path))
            await chat.send("Add a boss.", model=choice_for(server))
            shown = asyncio.create_task(
                save_as_skill(creator.window, Operations(print), studio, chat)
            )
            await creator.click("Try again")
            await creator.type("Instructions", "Ready. ")
            await creator.click("Save")
            await creator.sees("already a skill")
            assert text_of("boss") == "Old."
            await creator.click("Replace it")
            await shown
    assert text_of("boss") == "Ready. Go."
