import aiohttp
import pytest
import segno

from studio.ui.share import phone_sheet
from studio.ui.share.networks import Network
from tests.support.waiting import until


async def ask(address, method="GET", **how):
    async with aiohttp.request(method, address, **how) as answer:
        return await answer.text()


async def turn_on(creator, page):
    await creator.click("Show the code")
    await page("Point your phone’s camera here")
    return (await creator.find("Address")).text()


async def test_it_is_off_until_clicked_and_ends_from_safety_or_with_the_game(
    creator, page, monkeypatch
):
    networks = []
    monkeypatch.setattr(phone_sheet, "local_networks", lambda: networks)
    await creator.click("Share")
    await page("Share your game")
    await creator.click("On my phone")
    await page("not on Wi-Fi")
    networks += [Network("127.0.0.1", "Wi-Fi"), Network("127.0.0.2", "docker0")]
    await creator.click("Check again")
    await page("outside the studio’s protection")
    assert not creator.window.workspace.context.phone.is_on
    address = await turn_on(creator, page)

    drawn = (await creator.find("QR code")).pixmap().toImage()
    middles = range(2, drawn.width(), 5)
    squares = [[drawn.pixelColor(x, y).value() == 0 for x in middles] for y in middles]
    assert squares == list(map(list, segno.make_qr(address, error="m").matrix_iter(border=4)))
    assert "#12ab34" in await ask(address)
    await ask(f"{address}.studio/version")
    await creator.sees("A phone has opened it")
    await creator.click("Done")
    await ask(f"{address}.studio/error", "POST", data="<b>Out of memory</b>")
    await creator.open_tab("Console")
    await creator.sees("On the phone: <b>Out of memory</b>")

    await creator.click("On your Wi-Fi")
    await page("Shared with phones")
    await creator.click("Stop sharing with phones")
    await creator.find("Protected · no sites open")
    with pytest.raises(aiohttp.ClientConnectorError):
        await ask(address)

    await creator.click("Share")
    await creator.click("On my phone")
    again = await turn_on(creator, page)
    assert again.split("/")[3] != address.split("/")[3]
    await creator.click("Done")
    await creator.click("Games")
    await until(lambda: not creator.window.workspace)
    with pytest.raises(aiohttp.ClientConnectorError):
        await ask(again)
