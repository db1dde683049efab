"""Sets a tab up for the verb `replay`."""

from collections.abc import Callable, Mapping
from urllib.parse import quote

from PySide6.QtWebEngineCore import QWebEngineSettings

from studio.base.errors import StudioError
from studio.base.records.recording import RECORDINGS_FOLDER, Recording, decode_recording
from studio.runtimes.web.driver.probed_page import ProbedPage
from studio.runtimes.web.recorded_play import MAX_SIDE, unpack

FindRecording = Callable[[str], Recording]
"""Takes the name that the verb was given. Raises StudioError."""

_Setting = QWebEngineSettings.WebAttribute


def recordings_among(files: Mapping[str, str]) -> FindRecording:
    """Find recordings among the files of a check, by their names alone."""

    def find(name: str) -> Recording:
        wanted = name.rpartition("/")[2]
        for path, text in files.items():
            if path.rpartition("/")[2] == wanted:
                return decode_recording(wanted, text)
        raise StudioError(
            f"There is no recording “{wanted[:80]}” in {RECORDINGS_FOLDER}/.",
            "Write its file’s whole name in the check.",
        )

    return find


def bounded(size: object) -> list[int]:
    """Turn a recorded size into one that a tab can have."""
    sides = size if isinstance(size, list | tuple) else ()
    known = [min(side, MAX_SIDE) for side in sides[:2] if isinstance(side, int) and side > 1]
    return known if len(known) == 2 else [800, 600]


def prepare_replay(
    page: ProbedPage, origin: str, find: FindRecording, name: str, *, without_input: bool
) -> dict[str, object]:
    """Have the page's next load play a recording, and say what the controller must do for that."""
    try:
        recording = find(name)
        start, text = unpack(recording)
    except StudioError as error:
        return {"refusal": str(error)}
    # As in the creator's view, which shows scroll bars and is no phone to a style sheet.
    page.settings().setAttribute(_Setting.ShowScrollBars, True)
    page.settings().setAttribute(_Setting.TouchEventsApiEnabled, start.touch)
    page.configure(replay=text, touch=False, canceled=[], replaysNoInput=without_input)
    return {
        "address": origin + quote(start.address[1:], safe="%/?#&=+:@,;!$'()*[]", errors="replace"),
        "size": bounded(start.screen),
        "touch": start.touch,
        "endsBadly": recording.ending != "running",
    }
