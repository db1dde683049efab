"""The `studio` command itself, as a process on a real X server."""

import signal

from studio.base.config.settings import Settings, save_settings
from studio.base.records.conversation import ModelChoice
from tests.support.machine import put, studio_command, studio_process
from tests.support.waiting import until


async def test_a_second_start_hands_its_game_to_the_first_which_quits_cleanly(qapp, home):
    from PySide6.QtGui import QImage

    save_settings(Settings(models=(ModelChoice("ollama", "http://127.0.0.1:1", "never-asked"),)))
    put(home / "game/index.html", '<body style="background:#12ab34">')
    thumbnails = home / "studio/data/thumbnails"

    def shows_the_game():
        pictures = [QImage.fromData(path.read_bytes()) for path in thumbnails.glob("*.png")]
        return any(
            each.valid(9, 9) and each.pixelColor(9, 9).name() == "#12ab34" for each in pictures
        )

    with studio_process() as process:
        await until(lambda: (home / "studio/data/requests").exists(), 60)
        second = studio_command("open", "game", cwd=home)
        assert second.returncode == 0, second.stderr
        await until(lambda: shows_the_game() or process.poll() is not None, 60)
        process.send_signal(signal.SIGTERM)
        _, errors = process.communicate(timeout=30)
    assert (process.returncode, shows_the_game()) == (0, True), errors
    assert "Traceback" not in errors
