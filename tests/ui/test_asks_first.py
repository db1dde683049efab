"""Dialogs that could lose a text or a key ask first."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog

from studio.models import keys
from studio.models.images.service import KINDS
from studio.ui.settings.pictures_page import PicturesPage
from tests.support.servers.picture_server import KEY, PictureServer
from tests.support.settings_pages import open_page
from tests.support.waiting import until
from tests.ui.share.test_link_sheet import Keyring


async def test_a_dialog_with_writing_in_it_is_not_canceled_unasked(talker, server):
    server.steps = ["Hello."]
    await talker.say("Hello?")
    await talker.turn_ends()
    await talker.click("Keep improving")
    await talker.type("Goal", "More owls")
    QTest.keyClick(goal := await talker.find("Goal"), Qt.Key.Key_Escape)
    await talker.sees("Discard your text?")
    await talker.click("Cancel")
    await until(lambda: not goal.window().findChildren(QDialog))
    assert goal.toPlainText() == "More owls"
    await talker.click("Cancel")
    await talker.click("Discard it")
    await until(lambda: talker.front is talker.window)


async def test_a_models_key_is_not_replaced_unasked(talker, server, monkeypatch):
    monkeypatch.setattr(keys, "system_keyring", lambda ring=Keyring(): ring)  # noqa: B008
    [choice] = talker.studio.saved_models()
    await talker.studio.keys.put(choice.provider, choice.base_url, "earlier")
    await talker.click("Settings")
    await talker.click("Change m")
    await talker.find("Use this model")
    await talker.type("Key", "later")
    await talker.click("Connect")
    await talker.click("Use this model")
    await talker.sees("Replace your key?")
    await talker.click("Cancel")
    await talker.sees("The earlier key stays.")
    assert list(keys.system_keyring().values()) == ["earlier"]
    await talker.click("Use this model")
    await talker.click("Replace it")
    await talker.click("Done")
    assert list(keys.system_keyring().values()) == ["later"]


async def test_a_picture_service_does_not_replace_a_models_key_unasked(qtbot, server, monkeypatch):
    monkeypatch.setattr(keys, "system_keyring", lambda ring=Keyring(): ring)  # noqa: B008
    with PictureServer() as pictures:
        monkeypatch.setitem(KINDS, "openai", replace(KINDS["openai"], base_url=pictures.url))
        async with open_page(PicturesPage) as creator:
            await creator.studio.keys.put("openai", pictures.url, "the-models")
            await creator.click("Connect a picture service")
            await creator.type("Key", KEY)
            await creator.click("Connect")
            await creator.click("Use this model")
            await creator.sees("Replace your key?")
            assert list(keys.system_keyring().values()) == ["the-models"]
            await creator.click("Replace it")
            await creator.find("Disconnect")
    assert list(keys.system_keyring().values()) == [KEY]
