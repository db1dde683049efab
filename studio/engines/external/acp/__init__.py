"""The driver for any agent that speaks the Agent Client Protocol, named by the creator."""

import os
from pathlib import Path

from studio.engines.external.acp.conversation import AcpConversation
from studio.engines.external.acp.steps import steps_of
from studio.engines.external.interface import AgentConfig, AgentHost

UNASKED = "it decides for itself which steps to ask about"

# Where agents that speak the protocol look for a project's hooks, plugins and MCP servers.
_SETTINGS = (
    *(".agents", ".augment", ".claude", ".codex", ".cursor", ".gemini", ".goose", ".kiro"),
    *(".mcp.json", ".opencode", ".qwen", ".vibe", "opencode.json", "opencode.jsonc"),
)
_UNKNOWN = (
    "The studio hides the usual agent settings in the game from {}, but cannot know all the files "
    "that it obeys, or reset its own settings. Whatever they run stays in the sandbox."
)


async def run(host: AgentHost) -> None:
    async with host.launch([], _environment(host.config), hide=game_settings(host.config)) as wire:
        host.notice(_UNKNOWN.format(wire.title))
        await AcpConversation(host, wire, steps_of).run()


def game_settings(config: AgentConfig) -> list[Path]:
    """List the agent settings that exist in the game, to be hidden.

    Hiding a missing one would put a placeholder in the game.
    """
    return [path for name in _SETTINGS if os.path.lexists(path := config.game_on_host / name)]


def _environment(config: AgentConfig) -> dict[str, str]:
    env = {"HOME": config.home, "NO_BROWSER": "1"}
    if config.gateway is None:
        return env
    url, token = config.gateway
    if config.provider != "openai":
        env |= {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": token}
        env["ANTHROPIC_MODEL"] = config.model
    if config.provider == "ollama":
        env["OLLAMA_HOST"], url = url, f"{url}/v1"
    if config.provider != "anthropic":
        env |= {"OPENAI_BASE_URL": url, "OPENAI_API_BASE": url, "OPENAI_API_KEY": token}
        env["OPENAI_MODEL"] = config.model
    return env
