"""The Profiles and Grants pages, by clicks. These tests have no keyring."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QScrollArea

from studio.base.paths import config_file
from studio.base.tool_names import TOOL_NAMES
from studio.guard.grants import Grant
from studio.guard.profiles import (
    Profile,
    SandboxPolicy,
    load_profile,
    profile_environment,
    profile_names,
)
from studio.ui.settings.grants_page import GrantsPage
from studio.ui.settings.profiles_page import ProfilesPage
from tests.support.settings_pages import open_page
from tests.support.waiting import until

CANARY = "canary-7f3a9c41d2"


def write(name, text, file="profile.toml"):
    path = config_file("profiles") / name / file
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


async def pick(creator, name, words):
    box = await creator.find(name, QComboBox)
    QTest.mouseClick(box, Qt.MouseButton.LeftButton)
    await until(box.view().isVisible)
    box.view().setCurrentIndex(box.model().index(max(box.findText(words), box.findData(words)), 0))
    QTest.keyClick(box.view(), Qt.Key.Key_Return)
    await until(lambda: not box.view().isVisible())


async def tick(creator, name):
    QTest.keyClick(await creator.find(name, QCheckBox), Qt.Key.Key_Space)


def fits(creator):
    area = creator.front.findChild(QScrollArea)
    return area.widget().minimumSizeHint().width() <= 600


async def test_a_copy_is_made_changed_in_every_field_and_deleted(qapp, home):
    async with open_page(ProfilesPage) as creator:
        await pick(creator, "Profile", "careful")
        await creator.click("Make a copy")
        await creator.type("Name of the copy", "Hermetic")
        await creator.click("Create")
        await creator.sees("is taken")
        await creator.type("Name of the copy", " jam")
        await creator.click("Create")
        (await creator.find("Description")).selectAll()
        await creator.type("Description", "<b>Jams</b>")
        await creator.type("Extra instructions", 'Say "hi".')
        await pick(creator, "When a site or folder is blocked", "Never ask me; keep it blocked")
        for name in ("Ask before each change", "All tools", "Run command"):
            await tick(creator, name)
        assert fits(creator)
        await creator.click("Sandbox")
        await creator.type("Allowed sites", "a.example")
        await creator.type("Denied sites", "b.example")
        await creator.type("May also read", "~/art")
        await creator.type("May also change", "~/out")
        await creator.type("May never read", "private")
        await creator.type("May never change", "levels")
        assert fits(creator)
        await creator.click("Variables")
        await creator.click("Add a variable")
        await creator.type("Variable name", "MODE")
        await creator.type("Variable value", "a # b")
        await creator.click("Save")
        await creator.sees("Saved.")
        assert load_profile("hermetic jam") == Profile(
            name="Hermetic jam",
            description="<b>Jams</b>",
            tools=frozenset([*TOOL_NAMES, "mcp"]) - {"run_command"},
            approvals="never",
            prompt='Say "hi".',
            sandbox=SandboxPolicy(
                allowed_domains=("a.example",),
                denied_domains=("b.example",),
                readable=(f"{home}/art",),
                writable=(f"{home}/out",),
                deny_read=("private",),
                deny_write=("levels",),
            ),
        )
        assert profile_environment(load_profile("hermetic jam")) == {"MODE": "a # b"}
        assert load_profile("careful").ask_before_changes

        await creator.click("Remove variable")
        await creator.click("Save")
        assert profile_environment(load_profile("hermetic jam")) == {}
        await creator.click("Undo")
        assert profile_environment(load_profile("hermetic jam")) == {"MODE": "a # b"}
        await creator.click("Delete")
        assert "Hermetic jam" in profile_names()
        await creator.click("Delete it")
        await creator.sees("is deleted")
        assert "Hermetic jam" not in profile_names()


async def test_a_contradiction_holds_the_page_and_a_built_in_can_be_restored(qapp):
    shipped = load_profile("default")
    async with open_page(ProfilesPage) as creator:
        assert not creator.visible("Restore")
        assert not creator.visible("Delete")
        await creator.click("Sandbox")
        await tick(creator, "Read-only, the game too")
        await tick(creator, "Sites can be opened")
        await creator.type("Allowed sites", "a.example")
        await pick(creator, "Profile", "careful")
        await creator.sees("no network can have no allowed sites")
        assert (await creator.find("Profile")).currentText() == "Builds freely (default)"
        assert load_profile("default") == shipped

        (await creator.find("Allowed sites")).clear()
        await creator.click("Page")
        assert load_profile("default").sandbox == SandboxPolicy(network=False, read_only=True)
        await creator.click("Restore")
        await creator.click("Restore it")
        await creator.sees("is restored")
        assert load_profile("default") == shipped


async def test_files_that_cannot_be_read_are_named_and_left_alone(qapp):
    broken = write("default", "version = 1\ntols = 'all'\n")
    mine = write("mine", "# Mine.\nprompt = 'Old.'  # Short.\n")
    variables = write("mine", f"A=1\n{CANARY}\n", ".env")
    async with open_page(ProfilesPage) as creator:
        await creator.sees("no setting `tols` (at line 2)")
        assert not creator.visible("Save")
        assert fits(creator)
        await pick(creator, "Profile", "mine")
        mine.write_text(mine.read_text() + "approvals = 'never'\n")
        await creator.type("Extra instructions", "It's new. ")
        await creator.click("Variables")
        await creator.sees("NAME=value (at line 2)")
        assert CANARY not in creator.words()
        await creator.click("Save")
    assert (
        mine.read_text() == "# Mine.\nprompt = \"It's new. Old.\"  # Short.\napprovals = 'never'\n"
    )
    assert broken.read_text() == "version = 1\ntols = 'all'\n"
    assert variables.read_text() == f"A=1\n{CANARY}\n"


async def test_with_no_keyring_a_secret_is_kept_until_quit_and_never_shown(qapp, home):
    async with open_page(GrantsPage) as creator:
        await creator.type("Name", "SCORES")
        await creator.type("Secret", CANARY)
        assert (await creator.find("Secret")).echoMode() == QLineEdit.EchoMode.Password
        await creator.click("Add")
        await creator.sees("no keyring")
        assert load_profile("default").grants == ()
        await creator.click("Keep it until I quit")
        await creator.sees("\nSet\n")
        secrets = creator.studio.secrets
        assert await secrets.values_for(load_profile("default")) == {"SCORES": CANARY}
        assert CANARY not in creator.words()
        assert not (await creator.find("Secret")).text()
        assert not any(CANARY.encode() in p.read_bytes() for p in home.rglob("*") if p.is_file())

        await pick(creator, "Profile", "careful")
        await creator.sees("has no grants")
        await pick(creator, "Profile", "default")
        await creator.click("Remove SCORES")
        await creator.click("Remove it")
        await creator.sees("has no grants")
        assert load_profile("default").grants == ()
        assert not await secrets.has("default", Grant("SCORES"))


async def test_a_grant_comes_from_a_variable_unless_it_is_refused(qapp, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", CANARY)
    async with open_page(GrantsPage) as creator:
        await pick(creator, "Comes from", "A variable, read at launch")
        await creator.type("Name", "SCORES")
        await creator.click("Add")
        await creator.sees("Not set")
        await creator.click("Change SCORES")
        (await creator.find("Variable")).selectAll()
        await creator.type("Variable", "STUDIO_API_KEY")
        await creator.click("Add")
        await creator.sees("is a model's key")
        (await creator.find("Variable")).selectAll()
        await creator.type("Variable", "MY_TOKEN")
        await creator.click("Add")
        await creator.sees("\nSet\n")
        assert load_profile("default").grants == (Grant("SCORES", "MY_TOKEN"),)

        await pick(creator, "Profile", "hermetic")
        await creator.type("Name", "A" * 100)
        await creator.click("Add")
        await creator.sees("hermetic profile can have no grants")
        await pick(creator, "Profile", "careful")
        await creator.click("Add")
        await creator.sees("Not set")
        assert fits(creator)


async def test_deleting_a_profile_forgets_its_secrets(qapp):
    write("mine", "[[grants]]\nname = 'SCORES'\nsource = 'keyring'\n")
    async with open_page(ProfilesPage) as creator:
        creator.studio.secrets.keep_until_quit("mine", "SCORES", CANARY)
        assert await creator.studio.secrets.has("mine", Grant("SCORES"))
        await pick(creator, "Profile", "mine")
        await creator.click("Delete")
        await creator.click("Delete it")
        await creator.sees("is deleted")
        assert not await creator.studio.secrets.has("mine", Grant("SCORES"))
