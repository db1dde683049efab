import json
import os
import pty
import subprocess

import pytest

from studio.base.paths import data_folder
from tests.share import butler
from tests.support.machine import STUDIO, put, studio_command

PAGE = "<!doctype html><h1>Fox</h1>"


def at_a_terminal(words, answers):
    """Run the studio, and call for what to type as each question appears."""
    ours, theirs = pty.openpty()
    command, seen = ["setsid", "--ctty", "--wait", *STUDIO, *map(str, words)], ""
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        try:
            while piece := os.read(ours, 4096):
                seen += piece.decode(errors="replace")
                for question in [each for each in answers if each in seen]:
                    os.write(ours, f"{answers.pop(question)()}\n".encode())
        except OSError:  # It has ended.
            os.close(ours)
    return process.returncode, seen


def test_publish_asks_at_a_terminal_and_sends_the_files_as_they_were_listed(tmp_path):
    page = put(tmp_path / "fox/index.html", PAGE)
    put(data_folder("tools", "butler") / "butler", butler.program(tmp_path / "itch"), 0o755)
    words = ("publish", page.parent, "itch", "--page", "ada/fox")
    piped = subprocess.run([*STUDIO, *words], input="y\n", capture_output=True, text=True)
    assert (piped.returncode, "needs a terminal" in piped.stderr) == (1, True)
    assert list((tmp_path / "itch").iterdir()) == []

    def agree():
        put(page, "changed after the list")
        return "y"

    status, seen = at_a_terminal(words, {"[y/N]": agree, "API key: ": lambda: butler.KEY})
    assert status == 0, seen
    assert seen.index("index.html  (") < seen.index("Publish 1 file")
    assert "Published: https://ada.itch.io/fox" in seen
    assert butler.KEY not in seen
    assert json.loads((tmp_path / "itch/live.json").read_text()) == {"index.html": PAGE}


@pytest.mark.full
@pytest.mark.parametrize(("typed", "status"), [("", 1), ("\x03", 130)])
def test_anything_but_yes_publishes_nothing(tmp_path, typed, status):
    page = put(tmp_path / "fox/index.html", PAGE)
    put(data_folder("tools", "butler") / "butler", butler.program(tmp_path / "itch"), 0o755)
    answers = {"[y/N]": lambda: typed, "API key: ": lambda: butler.KEY}
    ended, seen = at_a_terminal(("publish", page.parent, "itch", "--page", "ada/fox"), answers)
    assert (ended, list((tmp_path / "itch").iterdir())) == (status, []), seen


def test_publish_without_butler_names_the_fix(tmp_path):
    page = put(tmp_path / "fox/index.html", PAGE)
    status, seen = at_a_terminal(("publish", page.parent, "itch", "--page", "ada/fox"), {})
    assert (status, "studio doctor --fix butler_missing" in seen) == (1, True), seen


@pytest.mark.full
def test_a_starters_page_kit_has_everything(tmp_path):
    assert studio_command("new", tmp_path / "fox").returncode == 0
    done = studio_command("page", tmp_path / "fox", tmp_path / "kit", seconds=280)
    assert (done.returncode, done.stderr) == (0, "")
    names = {path.name for path in (tmp_path / "kit").iterdir()}
    assert {"cover.png", "play.gif", "screenshot-3.png", "ai-answers.txt"} <= names
    assert "- Space: Jump\n" in (tmp_path / "kit/description.txt").read_text()
