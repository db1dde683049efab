import aiohttp
import pytest
from yarl import URL

from studio.base.errors import StudioError
from studio.share.phone_server import PhoneServer
from tests.share.sites import site_of
from tests.support.machine import put

PAGE = "\ufeff<!-- mine -->\n<!DOCTYPE html><h1>Fox</h1>"


class Phone:
    def __init__(self):
        self.reports, self.polls = [], []

    async def ask(self, path, method="GET", **how):
        url = URL(path if "://" in path else self.address + path, encoded=True)
        async with aiohttp.request(method, url, allow_redirects=False, **how) as answer:
            self.headers = answer.headers
            return answer.status, await answer.text()


@pytest.fixture
async def phone(tmp_path):
    phone = Phone()
    server = PhoneServer(phone.reports.append, lambda: phone.polls.append(1))
    server.serve(site_of(tmp_path / "site", {"index.html": PAGE, "ä b/50%#.js": "0123456789"}))
    put(tmp_path / "site/unlisted.txt")
    put(tmp_path / "beside.txt")
    phone.address = await server.listen("127.0.0.1")
    yield phone
    await server.close()


async def test_only_listed_files_are_served_and_only_under_the_secret(phone):
    top, secret = phone.address[:-1].rsplit("/", 1)
    assert len(secret) >= 22
    for wrong in ("", "index.html", f"{secret[:-1]}/", f"{secret}x/", f"x/{secret}/", "%ff/"):
        assert await phone.ask(f"{top}/{wrong}") == (404, "")
    assert await phone.ask(f"{top}/x/.studio/error", "POST", data="boo") == (404, "")
    assert await phone.ask(f"{top}/x/.studio/version") == (404, "")
    assert (phone.reports, phone.polls) == ([], [])
    for unlisted in ("unlisted.txt", "../beside.txt", "%2e%2e%2fbeside.txt", "%00"):
        assert await phone.ask(unlisted) == (404, "")
    assert phone.reports[0] == "Missing file: unlisted.txt"
    assert (await phone.ask("index.html", "PUT"))[0] == 405
    script = "%C3%A4%20b/50%25%23.js"
    assert await phone.ask(script, headers={"Range": "bytes=2-4"}) == (206, "234")
    assert phone.headers["Content-Type"] == "text/javascript"


async def test_a_shown_page_gets_the_script_after_its_doctype_and_a_fetched_one_does_not(phone):
    _, shown = await phone.ask("", headers={"Accept": "text/html"})
    assert shown.startswith("\ufeff<!-- mine -->\n<!DOCTYPE html><script src=")
    assert phone.headers["Referrer-Policy"] == "no-referrer"
    assert await phone.ask("index.html") == (200, PAGE)


async def test_reports_are_few_short_lines_without_the_secret(phone):
    secret = phone.address.split("/")[-2]
    await phone.ask(".studio/error", "POST", data=f"\x1b[31mat /{secret}/a.js\nforged line")
    await phone.ask(".studio/error", "POST", data=b"\xff" * 9000)
    for number in range(60):
        await phone.ask(".studio/error", "POST", data=str(number))
    assert phone.reports[:2] == ["at /…/a.js forged line", "\ufffd" * 500]
    assert len(phone.reports) == 50


@pytest.mark.parametrize("host", ["0.0.0.0", "93.184.216.34"])
async def test_it_never_listens_on_every_address_or_on_a_public_one(host):
    with pytest.raises(StudioError, match="not an address on a home or office network"):
        await PhoneServer(print, print).listen(host)
