import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from studio.base.config.rules import load_rules, rules_path
from studio.ui.settings.rules_page import RulesPage
from tests.support.machine import put
from tests.support.settings_pages import open_page

pytestmark = pytest.mark.usefixtures("qapp")


async def test_a_rule_is_added_tried_and_removed_by_clicks(tmp_path):
    async with open_page(RulesPage, tmp_path) as creator:
        game = creator.studio.open_game(tmp_path)
        await creator.type("Try a command", "npm publish --tag new")
        await creator.sees("Runs without asking.")
        await creator.click("This game")
        await creator.type("What to deny", "npm publish")
        await creator.click("Add to Deny")
        await creator.sees("Refused. The rule `Bash(npm publish:*)`")
        assert load_rules(game.id, tmp_path).targets("deny", "Bash") == ("npm publish:*",)
        assert not rules_path(None).exists()

        await creator.click("All games")
        assert not creator.visible("Remove Bash(npm publish:*) from Deny")
        QTest.keyClicks(await creator.find("Kind of rule to ask"), "R")
        await creator.type("What to ask", "<b>art")
        QTest.keyClick(await creator.find("What to ask"), Qt.Key.Key_Return)
        await creator.sees("Read(<b>art)")
        assert load_rules(None, tmp_path).targets("ask", "Read") == (str(tmp_path / "<b>art"),)

        await creator.click("This game")
        await creator.click("Remove Bash(npm publish:*) from Deny")
        await creator.sees("Runs without asking.")
        assert not load_rules(game.id, tmp_path).deny
        await creator.click("Undo")
        assert [rule.text for rule in load_rules(game.id, tmp_path).deny] == ["Bash(npm publish:*)"]


async def test_a_bad_rule_is_explained_in_place_and_a_good_one_is_saved_on_leaving(tmp_path):
    async with open_page(RulesPage) as creator:
        assert not creator.visible("This game")
        await creator.type("What to deny", "Read(*.pem)")
        await creator.click("Done")
        assert "wildcard" in (await creator.find("Problem in Deny")).toPlainText()
        assert not rules_path(None).exists()
        (await creator.find("What to deny")).clear()
        await creator.type("What to deny", "curl")
        await creator.click("Done")
        assert load_rules(None, tmp_path).targets("deny", "Bash") == ("curl:*",)


async def test_a_handwritten_file_keeps_its_comments_and_is_never_overwritten_when_broken():
    path = put(rules_path(None), '# Mine\ndeny = [\n  "Bash(curl:*)", # No\n  "Fetch(a)",\n]\n')
    async with open_page(RulesPage) as creator:
        await creator.sees("No command runs until this rule is removed")
        await creator.click("Remove Fetch(a) from Deny")
        await creator.sees("Bash(curl:*)")
        assert "Remove Fetch(a)" not in creator.words()
        assert path.read_text() == '# Mine\ndeny = [\n  "Bash(curl:*)", # No\n]\n'
        await creator.click("Undo")
        await creator.sees("No command runs until this rule is removed")
        assert '"Fetch(a)"' in path.read_text()

        path.write_text("# Mine\ndenny = []\n")
        await creator.type("What to allow", "ls")
        await creator.click("Add to Allow")
        await creator.sees("line 2")
        await creator.click("All games")
        assert "denny" in creator.words()
        assert not creator.visible("Add to Allow")
        assert path.read_text() == "# Mine\ndenny = []\n"
