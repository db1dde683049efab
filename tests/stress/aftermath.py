"""What must hold after a kill. Each check gives a sentence for each thing that does not."""

import json
import re
import zipfile

import msgspec

from studio.base.errors import StudioError
from studio.base.records import events
from tests.games.checkpoints.games import picture, remove

_ID, _STORE = "[0-9a-f]+", "data/checkpoints/[0-9a-f]+"
_LASTING = re.compile(
    "|".join(
        [
            r"config/[\w/]+\.toml",
            r"data/roster/1/games\.json",
            r"data/\w+\.db(-wal|-shm)?",
            rf"data/locks/{_ID}",
            rf"data/(asset-sources|own-titles)/1/{_ID}",
            rf"data/thumbnails/{_ID}\.png",
            rf"data/playtests/{_ID}/chat/\d+/picture-\d+\.png",
            rf"data/sandbox/quarantine/{_ID}/(item\.json|content)",
            rf"{_STORE}/(format\.json|lock|log\.jsonl|file-stamps|pictures/{_ID}|objects/../{_ID})",
            rf"{_STORE}/(left-out|steps\.jsonl|pending/{_ID})",
        ]
    )
)


def lost_events(output, stored):
    """List events that were shown but not stored. A line cut short was never shown."""
    kept = {event.seq: json.loads(msgspec.json.encode(event)) for event in stored}
    shown = map(json.loads, output.split("\n")[:-1])
    return [f"lost: {each}" for each in shown if kept.get(each["seq"]) != each]


def open_ends(stored):
    begun = [each.turn for each in stored if isinstance(each, events.TurnStarted)]
    ended = [each.turn for each in stored if isinstance(each, events.TurnFinished)]
    replies = (each for each in stored if isinstance(each, events.AssistantMessage))
    called = [call.id for each in replies for call in each.calls]
    answered = [each.id for each in stored if isinstance(each, events.ToolResult)]
    pairs = {"turns with no single end": (begun, ended)}
    pairs["calls with no single result"] = (called, answered)
    return [f"{what}: {a[-3:]}, {b[-3:]}" for what, (a, b) in pairs.items() if a != b]


def mixed_state(found, *states):
    """Check that the game is wholly in one of the states."""
    differing = (sorted({path for path, _ in found.items() ^ each.items()}) for each in states)
    nearest = min(differing, key=len)
    return [f"the game is in no whole state: {nearest}"] if nearest else []


def torn_files(found, *states):
    """Check that each path is as in one of the states."""
    paths = {path for each in (found, *states) for path in each}
    torn = (path for path in paths if found.get(path) not in [each.get(path) for each in states])
    return [f"torn or stray in the game: {path}" for path in sorted(torn)]


def strays_in(folder, wanted="(?!)"):
    names = (path.name for path in folder.iterdir())
    return [f"stray in {folder.name}: {name}" for name in names if not re.fullmatch(wanted, name)]


def unreported_quarantines(home):
    """Map each journal entry that waits to report a quarantine to its ids."""
    entries = {path: path.read_bytes() for path in home.glob("data/sandbox/runs/*")}
    found = {path: re.findall(rb'"quarantine_id": "(\w+)"', data) for path, data in entries.items()}
    return {path: list(map(bytes.decode, ids)) for path, ids in found.items() if ids}


def strays_of_the_studio(home):
    paths = {path for path in home.rglob("*") if not path.is_dir()} - unreported_quarantines(
        home
    ).keys()
    files = (path.relative_to(home).as_posix() for path in paths)
    found = [f"stray in the studio: {name}" for name in files if not _LASTING.fullmatch(name)]
    private = home / "cache/sandbox/private"
    return found + (strays_in(private) if private.exists() else [])


def unthinned(home):
    """Check that a checkpoint has left nothing of the steps or of a save that was cut off."""
    names = ("steps.jsonl", "pending/*", "running/*")
    found = (path for name in names for path in home.glob(f"data/checkpoints/*/{name}"))
    return [f"left after a checkpoint: {path.relative_to(home)}" for path in found]


def torn_zip(path, earlier, files):
    if path.read_bytes() == earlier:
        return []
    try:
        with zipfile.ZipFile(path) as archive:
            is_whole = archive.testzip() is None and set(archive.namelist()) == files
    except zipfile.BadZipFile:
        is_whole = False
    return [] if is_whole else ["the zip is neither the earlier one nor whole"]


def unsound_checkpoints(checkpoints, known, copy, *states):
    """Check that no `known` id is gone, and that each new one restores as one of `states`."""
    history = [each.id for each in checkpoints.history()]
    found = [f"checkpoint {each} is gone" for each in known if each not in history]
    for each in (each for each in history if each not in known):
        try:
            checkpoints.copy_to(each, copy)
            found += [f"checkpoint {each}: {what}" for what in mixed_state(picture(copy), *states)]
        except StudioError as error:
            found.append(f"checkpoint {each}: {error}")
        remove(copy)
    return found
