"""An export in plain words, for the window and the command."""

from collections.abc import Sequence

from studio.base.sizes import size_words
from studio.games.checkpoints.wording import some_paths
from studio.runtimes.export_result import Prepared, WrittenExport

MAX_LISTED = 200

_HOW_TO_UPLOAD = (
    "On itch.io, choose “Upload new project” and set “Kind of project” to HTML. Upload the zip, "
    "and tick “This file will be played in the browser”."
)
_TICK_THE_BOX = (
    "This game needs SharedArrayBuffer. Under “Embed options”, also tick “SharedArrayBuffer "
    "support”, or it will not start."
)
_NOT_BY_DOUBLE_CLICK = (
    "The zip is for a website: unzipped, it may show only a blank page by double click. To send "
    "the game to a friend, export it as one file, with a name that ends in .html."
)
_HOW_TO_SEND = "Send this file to anyone. It plays by double click"


def advice(prepared: Prepared) -> list[str]:
    """Say what to do with the export."""
    if prepared.program_advice:
        return list(prepared.program_advice)
    if prepared.one_file:
        is_online = prepared.sites or any(w.code == "needs_internet" for w in prepared.warnings)
        return [f"{_HOW_TO_SEND}{'' if is_online else ', with no internet'}."]
    if prepared.needs_isolation:
        return [_HOW_TO_UPLOAD, _TICK_THE_BOX, "Unzipped, it does not play by double click."]
    return [_HOW_TO_UPLOAD, _NOT_BY_DOUBLE_CLICK]


def contents(prepared: Prepared, written: WrittenExport) -> str:
    count = len(prepared.files)
    return f"{count:,} file{'' if count == 1 else 's'}, {size_words(written.size)}"


def notes(prepared: Prepared) -> str:
    """Describe what was left out and what was changed. Empty if nothing was."""
    keys_first = sorted(prepared.left_out, key=lambda each: each.code != "key")
    mended = [
        f"{each.before} is the zip’s {each.after}"
        if each.file == each.after
        else f"{each.file}: {each.before} became {each.after}"
        for each in prepared.mended
    ]
    parts = [
        _listed("Left out", [f"{each.path}: {each.reason}" for each in keys_first]),
        _listed("Changed in the export, not in your game", mended),
        f"Players’ browsers load part of it from {some_paths(prepared.sites)}."
        if prepared.sites
        else "",
    ]
    return "\n\n".join(filter(None, parts))


def _listed(heading: str, items: Sequence[str]) -> str:
    lines = [f"- {' '.join(item.split())}" for item in items[:MAX_LISTED]]
    if len(items) > MAX_LISTED:
        lines.append(f"- and {len(items) - MAX_LISTED:,} more")
    return "\n".join([f"{heading}:", *lines]) if lines else ""
