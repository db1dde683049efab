"""Pictures and files, by drop, by paste and by the button."""

import os

import pytest
from PySide6.QtCore import QMimeData, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QPushButton

from studio.base.errors import StudioError
from studio.base.paths import data_folder
from studio.chat.limits import MAX_FILE_BYTES, MAX_FILES
from studio.ui.composer.attachments import can_attach, read_attachments
from studio.workspace.selection_text import Selection
from tests.support.creator import open_window
from tests.support.machine import put
from tests.support.waiting import until


def red():
    image = QImage(40, 30, QImage.Format.Format_RGB32)
    image.fill(0xFF0000)
    return image


async def test_what_is_dropped_pasted_or_chosen_goes_with_the_message(talker, server, tmp_path):
    assert await talker.drop("Chat", put(tmp_path / "level.txt", "##")) == Qt.DropAction.CopyAction
    await talker.drop("Message", put(tmp_path / "wrong.txt"))
    await talker.click("Remove wrong.txt")
    QApplication.clipboard().setImage(red())
    await talker.press(Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
    QApplication.clipboard().clear()
    await talker.find("Remove pasted-picture.png")
    await talker.click("Attach pictures or files")
    await talker.pick_file(put(tmp_path / "jump.wav", "RIFF"))
    await talker.find("Remove jump.wav")
    await talker.drop("Chat", tmp_path)
    await talker.sees("is a folder")
    await talker.click("Send")
    await talker.turn_ends()

    workspace = talker.window.workspace
    message = workspace.chat.history()[1]
    assert (message.text, len(message.pictures)) == ("", 1)
    level, pasted, jump = (workspace.game.folder / each.path for each in message.files)
    assert (level.read_text(), jump.read_text()) == ("##", "RIFF")
    assert (pasted.name, QImage(pasted).pixel(5, 5)) == ("pasted-picture.png", 0xFFFF0000)
    assert "level.txt\n2 bytes\njump.wav" in talker.words()
    assert talker.visible("Picture")
    assert not talker.visible("Attachments")


async def test_a_file_dropped_on_home_goes_into_the_new_game(qtbot, server, tmp_path):
    async with open_window() as creator:
        await creator.drop("Message", put(tmp_path / "story.md", "A snail."))
        await creator.find("Remove story.md")
        await creator.type("Message", "a snail race")
        await creator.click("Make it")
        await until(lambda: "A snail." in server.heard())
        await creator.sees("story.md")


def test_what_a_message_cannot_hold_is_refused_by_name(tmp_path):
    fine = put(tmp_path / "fine.bin")
    os.truncate(fine, MAX_FILE_BYTES)
    os.truncate(put(tmp_path / "huge.png"), 1 << 40)
    os.mkfifo(tmp_path / "pipe")
    for name, words in (
        ("huge.png", "huge.png is larger than"),
        ("pipe", "pipe is not an ordinary file"),
        ("gone", "gone could not be read"),
    ):
        with pytest.raises(StudioError, match=words):
            read_attachments([fine, tmp_path / name], [])
    [held] = read_attachments([fine], [])
    assert len(held.data) == MAX_FILE_BYTES
    with pytest.raises(StudioError, match="of files in all"):
        read_attachments([small := put(tmp_path / "small.txt")], [held])
    assert len(read_attachments([small] * MAX_FILES, [])) == MAX_FILES
    with pytest.raises(StudioError, match=f"{MAX_FILES} files"):
        read_attachments([small] * (MAX_FILES + 1), [])


@pytest.mark.parametrize(
    ("text", "attaches"), [("", True), ("https://example.test/a.png", True), ("1\t2", False)]
)
def test_copied_text_that_also_comes_as_a_picture_stays_text(text, attaches):
    offer = QMimeData()
    offer.setImageData(red())
    offer.setText(text)
    assert can_attach(offer) is attaches


async def test_a_draft_keeps_its_attachments_through_leaving_and_a_restart(
    qtbot, server, home, tmp_path
):
    (folder := home / "plans").mkdir()
    place = Selection(0, 0, 10, 10, 300, 300)
    async with open_window() as creator:
        await creator.drop("Message", put(tmp_path / "idea.txt"))
        await creator.find("Remove idea.txt")
        creator.window.open_folder(folder)
        await creator.sees("Nothing to play yet")
        await creator.drop("Chat", put(tmp_path / "level.txt", "##"))
        await creator.find("Remove level.txt")
        creator.window.workspace.composer.point_at(red(), place)
        await creator.click("Remove what you pointed at, at the top left")
        await creator.click("Undo removing the attachment")
        await creator.click("Games")
        await creator.find("Remove idea.txt")
        creator.window.open_folder(folder)
        await creator.find("Remove level.txt")
    (tmp_path / "level.txt").unlink()

    async with open_window() as creator:
        await creator.find("Remove idea.txt")
        creator.window.open_folder(folder)
        await creator.find("Remove level.txt")
        await creator.click("Send")
        await creator.turn_ends()
        message = creator.window.workspace.chat.history()[1]
        assert (message.text, len(message.pictures)) == (place.in_words(1), 1)
        assert (folder / message.files[0].path).read_text() == "##"
    assert [path.name for path in data_folder("drafts", "1").iterdir()] == ["home"]


async def test_a_rewound_message_comes_back_as_it_was_put_together(talker, tmp_path):
    def chips():
        found = talker.visible("Attachments")[0].findChildren(QPushButton)
        return [each.accessibleName() for each in found if each.isVisible()]

    composer, place = talker.window.workspace.composer, Selection(378, 20, 10, 30, 900, 600)
    composer.point_at(red(), place)
    red().save(str(tmp_path / "hero.png"))
    await talker.drop("Chat", tmp_path / "hero.png")
    await talker.find("Remove hero.png")
    assert chips() == (before := ["Remove what you pointed at, at the top", "Remove hero.png"])
    await talker.say("Put him here")
    await talker.turn_ends()
    await talker.click("Rewind to here")
    await talker.click("Rewind")
    await talker.find("Remove hero.png")
    assert (composer.text, chips()) == ("Put him here", before)
    assert composer.message == f"Put him here\n\n{place.in_words(1)}"
    await talker.click("Remove hero.png")
    assert (len(composer.pictures), composer.files) == (1, [])
