import asyncio

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QTreeWidget

from studio.ui.widgets.theme import colour
from studio.workspace.editing.unsaved import UnsavedStore
from tests.support.creator import open_window
from tests.support.machine import put
from tests.support.servers.model_server import Say
from tests.support.turns import edit
from tests.support.waiting import until

Key, CTRL, SHIFT = Qt.Key, Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier
ODD = "\ufeff// 🦊 a\xa0b\u2028c\u2029d\ufdd0\r\nlet fox = 1;\n  let Fox = fox;\rend\r\n"


def press(key, modifier=Qt.KeyboardModifier.NoModifier):
    QTest.keyClick(QApplication.focusWidget(), key, modifier)


def type_in(text):
    QTest.keyClicks(QApplication.focusWidget(), text)


async def open_file(creator, name, starts=""):
    creator.window.activateWindow()
    await until(creator.window.isActiveWindow)
    await creator.press(Key.Key_P, CTRL)
    tree = await creator.find("The game’s files", QTreeWidget)
    type_in(name)
    await until(tree.topLevelItemCount)
    press(Key.Key_Return)
    return await editor_with(creator, starts) if starts else None


async def editor_with(creator, words):
    shown = lambda: [e for e in creator.visible("The file’s text") if words in e.text()]  # noqa: E731
    return (await until(shown))[0]


async def test_a_file_is_edited_by_keys_and_keeps_every_other_byte(talker):
    folder = talker.window.workspace.game.folder
    (file := put(folder / "src/hero.js", "")).write_bytes(ODD.encode())
    editor = await open_file(talker, "hro:3", "let fox")
    await talker.sees("Line 3")
    second = editor.document().findBlockByNumber(1)
    await until(second.layout().formats)
    formats = second.layout().formats()
    assert formats[0].format.foreground().color() == colour("accent")

    press(Key.Key_End)
    press(Key.Key_Return, SHIFT)
    type_in("jump();")
    press(Key.Key_F, CTRL)
    type_in("FOX")
    await talker.sees("1 of 3")
    assert editor.textCursor().selectedText() == "fox"
    await talker.type("Replace with", "cat")
    await talker.click("Replace all")
    await talker.sees("3 replaced")
    press(Key.Key_Escape)
    press(Key.Key_Z, CTRL)
    press(Key.Key_F, CTRL)
    await talker.fill("Find", "Fox")
    await talker.click("Match capitals")
    await talker.click("Replace")
    editor.selectAll()
    press(Key.Key_S, CTRL)
    await talker.find("Play the new version")
    assert file.read_bytes() == ODD.replace("Fox = fox;\r", "cat = fox;\r  jump();\r\n").encode()
    history = await asyncio.to_thread(talker.window.workspace.chat.checkpoints.history)
    assert [each.label for each in history] == ["Your own changes", "You edited src/hero.js"]

    press(Key.Key_G, CTRL)
    type_in("2\r")
    press(Key.Key_Down, SHIFT)
    press(Key.Key_Down, SHIFT)
    await talker.click("Add to my message")
    quote = "In src/hero.js, lines 2 to 3:\n```\nlet fox = 1;\n  let cat = fox;\n```"
    assert talker.window.workspace.composer.text.strip() == quote

    (folder / "hero.png").write_bytes(b"\x89PNG\0")
    await open_file(talker, "hero.png")
    await talker.sees("It does not hold text.")
    (folder / "out.js").symlink_to(put(folder.parent / "secret.js", "canary"))
    await open_file(talker, "out.js")
    await talker.sees("It is a link")


async def test_when_two_versions_meet_both_are_kept_and_the_creator_chooses(talker):
    workspace = talker.window.workspace
    file = put(workspace.game.folder / "a.txt", "one")
    editor = await open_file(talker, "a.txt", "one")
    put(file, "two")
    await editor_with(talker, "two")

    type_in("my ")
    put(file, "three")
    await talker.sees("There are two versions")
    press(Key.Key_S, CTRL)
    await talker.click("Compare")
    await talker.sees("From line 1:\n-three\n+my two")
    await talker.click("Close")
    assert file.read_text() == "three"
    await talker.click("Use the other")
    await talker.click("Cancel")
    assert editor.text() == "my two"
    await talker.click("Use the other")
    await talker.click("Give them up")
    await editor_with(talker, "three")
    await until(lambda: not talker.visible("Keep mine"))
    QTest.keyClick(editor, Key.Key_Z, CTRL)
    assert editor.text() == "my two"

    put(file, "four")
    await talker.click("Keep mine")
    await talker.sees("Saved · ")
    assert file.read_text() == "my two"
    checkpoints = workspace.chat.checkpoints
    checkpoints.copy_to(checkpoints.history()[-2].id, kept := file.parent.parent / "kept")
    assert (kept / "a.txt").read_text() == "four"

    QTest.keyClicks(editor, "!")
    file.unlink()
    await talker.click("Give up mine")
    await talker.sees("Give up your changes?")
    await talker.click("Cancel")
    await talker.sees("It is no longer in the game")
    await talker.click("Keep mine")
    await until(file.exists)


async def test_unsaved_text_is_stored_as_it_is_typed_and_comes_back(qtbot, server, home):
    file = put(home / "notes/a.txt", "one")
    async with open_window() as creator:
        creator.window.open_folder(file.parent)
        await creator.sees("Nothing to play yet")
        await open_file(creator, "a.txt", "one")
        type_in("my ")
        store = UnsavedStore(creator.window.workspace.game.id, "files")
        assert (await until(lambda: store.load("a.txt"))).text == "my one"
    put(file, "two")
    async with open_window() as creator:
        creator.window.open_folder(file.parent)
        await creator.open_tab("Files")
        await editor_with(creator, "my one")
        await creator.click("Keep mine")
        await until(lambda: not store.paths())
        assert file.read_text() == "my one"


async def test_a_save_during_a_command_of_the_agents_is_the_creators_own(talker):
    workspace = talker.window.workspace
    checkpoints, folder = workspace.chat.checkpoints, workspace.game.folder
    put(folder / "a.txt", "one")
    before = checkpoints.save("Before", "turn")
    await open_file(talker, "a.txt", "one")
    step = checkpoints.begin_step()
    try:
        put(folder / "agents.txt", "first")
        type_in("my ")
        await talker.click("Save")
        await talker.sees("Saved · ")
        put(folder / "agents.txt", "second")
    finally:
        step.end()
    checkpoints.save("After", "turn")
    assert checkpoints.changed_by_hand(before.id) == ["a.txt"]


async def test_an_error_on_a_card_or_in_the_console_opens_its_line_and_the_fix_plays(
    creator, server, folder
):
    put(folder / "game.js", '// Paints.\n\npaint("#3355ff");\n')
    script = edit("index.html", '">', '"><script src="game.js"></script>')
    server.steps = [script, *[Say("Done.")] * 6]
    await creator.say("Paint it")
    await creator.turn_ends()
    await creator.click("Open game.js, line 3")
    editor = await editor_with(creator, "paint")
    await creator.sees("Line 3")
    QTest.keyClick(editor, Key.Key_Home, CTRL)

    await creator.open_tab("Play")
    await creator.click("Reload")
    await creator.open_tab("Console")
    console = await creator.find("Console", QPlainTextEdit)
    await creator.sees("(game.js:3)")
    link = console.document().find("game.js:3")
    link.movePosition(QTextCursor.MoveOperation.PreviousWord)
    link.movePosition(QTextCursor.MoveOperation.Left, n=3)
    place = console.cursorRect(link).center()
    QTest.mouseClick(console.viewport(), Qt.MouseButton.LeftButton, pos=place)
    await creator.sees("Line 3")
    QTest.keyClicks(editor, "const paint = (c) => { document.body.style.background = c; };")
    await creator.click("Save")
    await creator.click("Play the new version")
    await creator.sees_in_game("#3355ff")
