"""What a page of Settings takes away, it asks about first or can bring back."""

import pytest
from PySide6.QtWidgets import QPlainTextEdit

from studio.guard.grants import Grant
from studio.guard.guardrails.index import read_guardrails
from studio.guard.profiles import editing as profile_editing
from studio.guard.profiles import load_profile
from studio.hooks import editing as hook_editing
from studio.skills.editing import SkillDraft, save
from studio.skills.memory import read_memory, write_memory
from studio.ui.settings.grants_page import GrantsPage
from studio.ui.settings.guardrails_page import GuardrailsPage
from studio.ui.settings.hooks_page import HooksPage
from studio.ui.settings.memory_page import MemoryPage
from studio.ui.settings.safety_page import SafetyPage
from studio.ui.settings.skills_page import SkillsPage
from studio.ui.settings.storage_page import StoragePage
from tests.support.settings_pages import open_page
from tests.support.waiting import until

TYPED = "// typed over it"


def a_hook(home):
    script = hook_editing.create("turn-end", "mine", None)
    return HooksPage, f"Edit {script.entry.file}", "Cancel", script.path.read_text


def a_guardrail(home):
    name = read_guardrails()[0].name
    return GuardrailsPage, f"Edit {name}", "Cancel", lambda: read_guardrails()[0].instructions


def a_skill(home):
    save("skills", SkillDraft("mine", "About it", "Its body"), profile=None, overwrite=False)
    return SkillsPage, "Edit mine", "Back", next(home.rglob("mine/SKILL.md")).read_text


@pytest.mark.parametrize("make", [a_hook, a_guardrail, a_skill])
async def test_a_form_asks_before_it_discards_and_a_save_can_be_undone(qapp, home, make):
    page, edit, leave, stored = make(home)
    before = stored()
    async with open_page(page) as creator:
        await creator.click(edit)
        settings = creator.front
        fields = await until(
            lambda: [f for f in settings.findChildren(QPlainTextEdit) if f.isVisible()]
        )
        fields[-1].setPlainText(TYPED)
        await creator.click(leave)
        await creator.sees("Discard your changes?")
        await creator.click("Cancel")
        await until(lambda: creator.front is settings)
        await creator.click("Save")
        assert TYPED in stored()
        await creator.click("Undo")
        assert stored() == before


@pytest.mark.parametrize(("leave", "undo"), [("Page", "Undo"), ("Done", "Undo them")])
async def test_what_is_saved_by_leaving_a_page_can_be_undone(qapp, home, leave, undo):
    page, edit, _, stored = a_hook(home)
    before = stored()
    async with open_page(page) as creator:
        await creator.click(edit)
        fields = creator.front.findChildren(QPlainTextEdit)
        (await until(lambda: [f for f in fields if f.isVisible()]))[-1].setPlainText(TYPED)
        await creator.click(leave)
        await creator.sees("are saved")
        assert TYPED in stored()
        await creator.click(undo)
        await until(lambda: stored() == before)


async def test_saved_notes_can_be_brought_back(qapp, folder):
    async with open_page(MemoryPage, folder) as creator:
        game = creator.studio.open_game(folder)
        write_memory(game.id, "The agent’s note", replacing=None)
        await creator.type("Notes", "mine")
        await creator.click("Save")
        await creator.click("Keep mine")
        assert read_memory(game.id) == "mine"
        await creator.click("Undo")
        assert read_memory(game.id) == "The agent’s note"


async def test_a_permit_that_is_taken_back_can_be_given_again(qapp, folder):
    def page(context):
        context.studio.workspace(context.game).access.set_permit("site", "a.example.test", True)
        return SafetyPage(context)

    async with open_page(page, folder) as creator:
        permits = creator.studio.workspace(creator.studio.open_game(folder)).access.permits
        await creator.click("Take back a.example.test")
        assert permits.of("site") == ()
        await creator.click("Undo")
        assert permits.of("site") == ("a.example.test",)


async def test_the_games_folder_can_be_changed_back(qapp, home):
    (other := home / "other").mkdir()
    async with open_page(StoragePage) as creator:
        before = creator.studio.library.games_root()
        await creator.click("Change the games folder")
        await creator.pick_file(other)
        await until(lambda: creator.studio.library.games_root() == other)
        await creator.click("Undo")
        assert creator.studio.library.games_root() == before


async def test_a_secret_is_neither_replaced_nor_removed_unasked(qapp):
    profile_editing.add_grant("default", Grant("SCORES"))
    async with open_page(GrantsPage) as creator:
        secrets, settings = creator.studio.secrets, creator.front
        secrets.keep_until_quit("default", "SCORES", "the first secret")
        await creator.type("Name", "SCORES")
        await creator.type("Secret", "the second secret")
        for action, question in (("Add", "Replace this"), ("Remove SCORES", "Remove this")):
            await creator.click(action)
            await creator.sees(question)
            await creator.click("Cancel")
            await until(lambda: creator.front is settings)
        assert await secrets.values_for(load_profile("default")) == {"SCORES": "the first secret"}
