"""The tool that lays a starter into an empty game."""

import base64
from collections.abc import Mapping
from pathlib import Path

from studio.base.paths import ATTACHMENTS
from studio.engines.tools.arguments import BadCall, ShortText
from studio.engines.tools.interface import AdmittedCall, ChatWords, Tally, ToolOutput
from studio.engines.tools.result_text import fit
from studio.engines.tools.sandboxed import SandboxedTool, run_in_harness
from studio.files.threads import in_thread
from studio.files.walk import walk
from studio.games.library.starters import VENDOR, Starter, find_starter
from studio.guard.tool_guard import Permission, ToolIntent
from studio.runtimes.interface import Instructions

_CODE = (".html", ".htm", ".js", ".mjs", ".ts", ".py", ".lua", ".gd", ".godot", "package.json")
_NOTES = ("NOTES.md", "kit/README.md")
_FIRST_TO_CHANGE = ("main.js", "main.gd", "settings.js", "tweaks.json", "rules.js", "project.godot")
_ADVICE = """The starter “{title}” is in place, and the creator can play it already. Now make it \
their game. Rewrite, rename or delete whatever belongs to {game}: its \
title and words, art, colours, music, levels, rules, checks and NOTES.md."""
_KEPT = ("kit/", VENDOR)
_OTHER_RUNTIME = "\n\nIt is not a browser game. These rules replace those for the browser:\n\n"
_PACKAGES = " Call install_packages first."


class UseStarter(SandboxedTool):
    """Begin a new game as a copy of a finished one, with a kit for screens, input, sprites, sound
    and saving. Returns its notes. Only for a folder that holds no game yet."""

    name: ShortText

    words = ChatWords("Laying out a starter", "Laid out a starter", Tally(35, "laid out a starter"))
    may_change_game = True
    writes_files = True
    errors_end_turn = False

    def intent(self, name: str) -> ToolIntent:
        return ToolIntent(name, path=".", change=f"Add the files of the starter “{self.name}”.")

    async def attempt(self, call: AdmittedCall, permission: Permission) -> ToolOutput:
        starter = find_starter(self.name)
        if found := await in_thread(_code_in, call.turn.game):
            raise BadCall(f"Nothing was written. There is a game here ({found}): build on it.")
        files = await in_thread(starter.contents)
        encoded = {path: base64.b64encode(data).decode() for path, data in files.items()}
        output = await run_in_harness(call, permission.overlay, "add_files", {"files": encoded})
        if not output.ok:
            return output
        text = _notes(starter, files, call.turn.workspace.runtime.instructions(), call.room)
        return output._replace(text=fit(text, str, call.room))


def _code_in(folder: Path) -> str | None:
    """Name a file that shows the folder to hold a game. Art, notes and attachments do not."""
    entries = walk(folder, lambda entry: entry.name.startswith(".") or entry.path == ATTACHMENTS)
    return next((each.path for each in entries if each.name.lower().endswith(_CODE)), None)


def _notes(starter: Starter, files: Mapping[str, bytes], how: Instructions, room: int) -> str:
    """Give the advice and the notes, and then those of the starter's files that fit."""

    def shown(name: str) -> str:
        return f"\n\n===== {name}\n{files[name].decode().strip()}" if name in files else ""

    advice = _ADVICE.format(title=starter.title, game=starter.game_name)
    own = [path for path in sorted(files) if not path.startswith(_KEPT)]
    kept = " and ".join(each for each in _KEPT if any(path.startswith(each) for path in files))
    text = advice + f" Do not change {kept}." * bool(kept) + _PACKAGES * ("package.json" in files)
    if starter.runtime != "web":  # The turn began in an empty folder, with the browser's rules.
        text += _OTHER_RUNTIME + "\n\n".join(filter(None, (how.rules, how.checks, how.tweaks)))
    text += f"\n\nIts files: {', '.join(own)}"
    text += "".join(map(shown, _NOTES))
    code = [path for path in own if path.endswith((".js", ".gd"))]
    code.sort(key=lambda path: len(files[path]))
    for more in map(shown, dict.fromkeys([*_FIRST_TO_CHANGE, *code])):
        text += more if len(text + more) <= room else ""
    return text


TOOL = UseStarter
