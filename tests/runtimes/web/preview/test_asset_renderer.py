"""The browser that decodes a game's assets for their previews."""

import asyncio
import os
import signal
import socket
from pathlib import Path

import pytest
import qtawesome
from PySide6.QtCore import QBuffer
from PySide6.QtGui import QImage

from studio.runtimes.web.preview.qt.asset_renderer import AssetRenderer
from studio.runtimes.web.runtime import WebRuntime
from studio.workspace.assets.formats import unusable_format
from tests.support.machine import put
from tests.support.samples.assets import png, wav

FONT = next(Path(qtawesome.__file__).parent.glob("fonts/codicon*.ttf"))
FORMATS = WebRuntime.asset_formats


async def test_the_real_browser_refuses_just_the_formats_that_are_named(qtbot):
    def saved_as(kind):
        (buffer := QBuffer()).open(QBuffer.OpenModeFlag.WriteOnly)
        assert QImage.fromData(png(16, 16)).save(buffer, kind)
        return bytes(buffer.data().data())

    renderer = AssetRenderer()
    files = [("picture", kind, saved_as(kind)) for kind in ("png", "jpg", "webp", "ico", "tiff")]
    files += [("wave", "wav", wav(0.1, *how)) for how in ((1, 16), (3, 32), (3, 64), (2, 4))]
    try:
        for drawing, ending, data in [*files, ("font", "ttf", FONT.read_bytes())]:
            drawn = await renderer.draw(drawing, data, "", 40, 30)
            assert bool(drawn) != bool(unusable_format(FORMATS, f"a.{ending}", data)), data[:40]
        for ending, kind in {
            "mp3": "audio/mpeg",
            "ogg": "audio/ogg; codecs=vorbis",
            "flac": "audio/flac",
            "webm": "video/webm; codecs=vp9",
            "m4a": "audio/mp4; codecs=mp4a.40.2",
            "aac": "audio/aac",
            "aiff": "audio/aiff",
            "mid": "audio/midi",
            "ogv": "video/ogg; codecs=theora",
            "mov": "video/mp4; codecs=avc1.42E01E",
        }.items():
            said = asyncio.get_running_loop().create_future()
            renderer._page.runJavaScript(f"new Audio().canPlayType('{kind}')", 0, said.set_result)
            assert bool(await said) != bool(unusable_format(FORMATS, f"a.{ending}")), ending
        assert await renderer.play(wav(0.05), "a.wav")
        assert not await renderer.play(b"no sound", "a.wav")
    finally:
        renderer.release()


async def test_a_picture_loads_nothing_and_a_crash_or_a_hang_costs_one_preview(
    qtbot, tmp_path, monkeypatch
):
    renderer, secret = AssetRenderer(), put(tmp_path / "secret.png", png())
    with socket.create_server(("127.0.0.1", 0)) as site:
        site.setblocking(False)
        address = f"http://127.0.0.1:{site.getsockname()[1]}/"
        svg = (
            '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9">'
            f'<rect width="9" height="9" fill="#00f"/><script>fetch("{address}")</script>'
            f'<image href="{secret.as_uri()}" width="9" height="9"/><image href="{address}"/></svg>'
        )
        try:
            drawn = await renderer.draw("picture", svg.encode(), "a.svg", 90, 90)
            assert drawn.pixelColor(70, 70).name() == "#0000ff"
            with pytest.raises(BlockingIOError):
                site.accept()

            playing = asyncio.ensure_future(renderer.play(wav(20), "a.wav"))
            await asyncio.sleep(0)
            os.kill(renderer._page.renderProcessPid(), signal.SIGKILL)
            assert not await playing
            assert await renderer.draw("picture", png(), "a.png", 9, 9)

            renderer._page.runJavaScript("for (;;);")
            with monkeypatch.context() as patch:
                patch.setattr("studio.runtimes.web.preview.qt.asset_renderer.PATIENCE_SECONDS", 0.1)
                assert not await renderer.draw("picture", png(), "a.png", 9, 9)
            assert await renderer.draw("picture", png(), "a.png", 9, 9)
        finally:
            renderer.release()
