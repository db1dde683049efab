import json

import pytest
from aiohttp import web
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from studio.models import keys
from studio.setup import butler_check
from tests.share import butler
from tests.share.netlify_server import TOKEN, Netlify
from tests.support.machine import put
from tests.support.samples.art import make_zip
from tests.support.waiting import until


class Keyring(dict):
    def __bool__(self):
        return True

    def get_password(self, service, name):
        return self.get(name)

    def set_password(self, service, name, token):
        self[name] = token

    def delete_password(self, service, name):
        del self[name]


@pytest.fixture
def keyring(monkeypatch):
    monkeypatch.setattr(keys, "system_keyring", lambda ring=Keyring(): ring)  # noqa: B008
    return keys.system_keyring()


async def test_netlify_gets_the_listed_bytes_only_after_the_click(
    creator, page, folder, home, keyring, monkeypatch, caplog
):
    put(folder / "index.html", "<h1>Fox</h1>")
    put(folder / ".env", "A=1")
    async with Netlify().serving(monkeypatch) as netlify:
        await creator.click("Share")
        await creator.click("A link")
        await creator.click("List the files")
        await page("Paste your personal access token first")
        await creator.type("Token", "stale")
        await creator.click("List the files")
        await page("Publish 1 file")
        await creator.click("Publish")
        await page("did not accept")
        await creator.click("Back")
        await creator.fill("Token", f" {TOKEN} ")
        await creator.click("List the files")
        await page("index.html  (")
        assert ".env: It is hidden" in creator.words()
        assert (netlify.live, keyring) == ({}, {})
        put(folder / "index.html", "<h1>Changed since</h1>")
        await creator.click("Publish")
        await page("Your game is published")
        [(site, live)] = netlify.live.items()
    assert live == {"/index.html": "<h1>Fox</h1>"}
    assert (await creator.find("Address")).text() == f"https://{site}.netlify.test"
    assert keyring == {"netlify": TOKEN}
    assert TOKEN not in caplog.text
    files = (path for path in home.rglob("*") if path.is_file())
    assert not any(TOKEN.encode() in path.read_bytes() for path in files)

    await creator.click("Done")
    await until(lambda: not creator.window.workspace.stage.play.commands["pause"].isChecked())
    await creator.click("Share")
    await creator.click("A link")
    await creator.find("Forget it")
    await page(f"This updates https://{site}.netlify.test")
    await creator.click("Forget it")
    await creator.click("Cancel")
    assert keyring == {"netlify": TOKEN}
    QTest.keyClick(await creator.find("Use a new address instead"), Qt.Key.Key_Space)
    await creator.type("Token", "another")
    await creator.click("List the files")
    await page(f"no longer update https://{site}.netlify.test. The personal access token that you")
    await creator.click("Back")
    await creator.click("Forget it")
    await creator.click("Forget")
    await until(lambda: keyring == {})
    await creator.click("Back")
    await creator.click("Close")


@pytest.mark.full
async def test_a_missing_butler_is_downloaded_and_the_game_is_pushed(
    creator, page, tmp_path, monkeypatch
):
    async def download(request):
        assert request.path.endswith("/LATEST/archive/default")
        return web.Response(body=answers.pop(0))

    make_zip(tmp_path / "butler.zip", {"butler": butler.program(tmp_path / "itch")})
    answers = [b"half a zip", (tmp_path / "butler.zip").read_bytes()]
    await (runner := web.ServerRunner(web.Server(download), shutdown_timeout=0.1)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    monkeypatch.setattr(butler_check, "DOWNLOADS", f"http://127.0.0.1:{runner.addresses[0][1]}")
    await creator.click("Share")
    await creator.click("A link")
    await creator.type("Token", TOKEN)
    await creator.click("itch.io")
    await creator.type("Your page on itch.io", "https://ada.itch.io/fox")
    await creator.type("Token", butler.KEY)
    await page("Your itch.io API key")
    await creator.click("List the files")
    await page("uploader isn’t installed yet")
    await creator.click("Download butler")
    await creator.sees("what arrived is damaged")
    await creator.click("Download butler")
    await page("nothing but a flat colour")
    await runner.cleanup()
    await creator.click("Publish anyway")
    await page("could not be saved for next time")
    assert list(json.loads((tmp_path / "itch/live.json").read_text())) == ["index.html"]
    await creator.click("Done")
