"""Writes the files that a tool has made in the studio's own process into the game.

No sandbox stands in the way of these writes, so this module refuses what one would: a path that
leaves the game or follows a link, a protected name, what a rule or the profile denies, and what no
checkpoint holds. A call writes all of its files or none.
"""

import asyncio
import io
import threading
from collections.abc import Collection, Mapping
from functools import partial

from studio.engines.tools.arguments import BadCall
from studio.engines.tools.interface import AdmittedCall
from studio.files.names import windows_objection
from studio.games.access.restrictions import Restrictions
from studio.games.access.unsaved_paths import UnsavedPaths
from studio.games.checkpoints import Scope
from studio.runtimes.detect import asset_root_of
from studio.sandbox.host.cancellation import uninterrupted
from studio.sandbox.host.protection import is_protected
from studio.workspace.assets import import_write
from studio.workspace.assets.import_scan import IncomingFile
from studio.workspace.assets.names import printable

_MAX_NAME_BYTES = 200


def plain_path(path: str, ending: str) -> str:
    """Return a path with "/" between its names. Raise BadCall unless it can be an asset's."""
    names = [name for name in path.replace("\\", "/").split("/") if name != "."] or [""]
    for name in names:
        is_special = name.startswith(".") or name.casefold() == "node_modules" or is_protected(name)
        is_odd = not name.isprintable() or len(name.encode()) > _MAX_NAME_BYTES
        if not name or is_special or is_odd or windows_objection(name):
            raise BadCall(
                f"Nothing was done. {printable(path)!r} is not an ordinary path in the game. "
                f"Give one such as assets/name{ending}."
            )
    if not names[-1].lower().endswith(ending):
        raise BadCall(f"Nothing was done. {printable(path)} must end in {ending}.")
    return "/".join(names)


async def check_writable(call: AdmittedCall, paths: Collection[str]) -> None:
    """Raise what `write_made_files` would for these paths, before the files are made."""
    await _targets(call, dict.fromkeys(paths, b""))


async def write_made_files(call: AdmittedCall, files: Mapping[str, bytes]) -> list[str]:
    """Write files at paths from `plain_path`, and say for each where it is and how to load it."""
    game, targets = call.turn.game, await _targets(call, files)
    if changed := [each for each in targets if each.holds != "the same"]:
        first, *others = (each.path for each in changed)
        async with call.turn.workspace.sandboxes.steps.agents(Scope(first, more=tuple(others))):
            await uninterrupted(
                asyncio.to_thread(import_write.write_files, game, changed, threading.Event())
            )
    root, lines = await asyncio.to_thread(asset_root_of, game), []
    for _, path, holds in targets:
        address = root.address_of(path)
        how = f" (load it as {address})" if address else " (import it, to get its address)"
        lines.append(f"{'Replaced' if holds == 'another' else 'Wrote'} {path}")
        lines[-1] += how * (address != path)
    return lines


async def _targets(
    call: AdmittedCall, files: Mapping[str, bytes]
) -> list[import_write.ImportTarget]:
    """Find where each file goes. Raise StudioError or BadCall if one may not be written there."""
    game, rules = call.turn.game, call.turn.workspace.access.restrictions()
    asking = [("read", each) for each in rules.ask_read]
    asking += [("write", each) for each in rules.ask_write]
    unanswered = [rule[1] for rule in asking if rule not in call.permission.overlay.asked]
    denied = rules.plus(Restrictions(deny_write=tuple(unanswered)))
    await asyncio.to_thread(import_write.check_allowed, game, denied, files)
    incoming = [
        IncomingFile(path, path, len(data), partial(io.BytesIO, data))
        for path, data in files.items()
    ]
    targets = await asyncio.to_thread(import_write.find_targets, game, "", incoming)
    unsaved = UnsavedPaths(game, await call.turn.workspace.sandboxes.steps.before_run())
    for item, path, _ in targets:
        if path.casefold() != item.path.casefold():
            raise BadCall(f"Nothing was done. {item.path} is taken, and cannot be replaced.")
        if why := unsaved.why(path):
            raise BadCall(f"Nothing was done. {why}")
    return targets
