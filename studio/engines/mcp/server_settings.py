"""What Settings does with the user's MCP servers, secrets and files included."""

import asyncio
import shutil
from collections.abc import Iterable, Mapping

from studio.base.errors import StudioError
from studio.engines.mcp import config
from studio.engines.mcp.config import McpServerConfig
from studio.engines.mcp.process import ServerProcess, home_of, restrictions_for
from studio.games.library import Game, games_root
from studio.guard.grants import Secrets


async def store(
    entry: McpServerConfig,
    values: Mapping[str, str],
    secrets: Secrets,
    *,
    is_new: bool,
    in_memory: bool,
) -> None:
    """Save a server and its changed secrets, `values`. If one is refused, the file is kept."""
    config.check_server(entry, is_new=is_new)
    before = [each for each in config.load_servers() if each.name == entry.name]
    for name, value in values.items():
        if in_memory:
            secrets.keep_until_quit(entry.secrets_profile.name, name, value)
        else:
            await secrets.put(entry.secrets_profile.name, name, value)
    config.save_server(entry, is_new=is_new)
    kept = [name.upper() for name in entry.secrets]
    dropped = [name for each in before for name in each.secrets if name.upper() not in kept]
    await _forget(entry, dropped, secrets)


async def remove(entry: McpServerConfig, secrets: Secrets) -> None:
    """Remove a server, its home and its secrets.

    The entry goes first: a locked keyring must not keep it in force.
    """
    config.remove_server(entry.name)
    await asyncio.to_thread(shutil.rmtree, home_of(entry.name), ignore_errors=True)
    await _forget(entry, entry.secrets, secrets)


async def check_starts(entry: McpServerConfig, secrets: Secrets, game: Game | None) -> list[str]:
    """Start a server under the creator's rules, as a turn would, and return its tools' names."""
    restrictions = (
        restrictions_for(game.id, game.folder) if game else restrictions_for(None, games_root())
    )
    process = ServerProcess(entry, secrets, lambda: restrictions)
    try:
        await process.start()
    finally:
        await process.stop()
    return [each.spec.name for each in process.tools]


async def _forget(entry: McpServerConfig, names: Iterable[str], secrets: Secrets) -> None:
    try:
        for name in names:
            await secrets.forget(entry.secrets_profile.name, name)
    except StudioError as error:
        text = f"The change is made, but a secret of “{entry.name}” is still stored."
        raise StudioError(text, error.message, code="secret_left") from None
