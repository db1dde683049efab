"""What OpenCode is started with.

Invariant: each folder that it loads config, plugins or programs from is one that the studio has
just made, and that the sandbox cannot write to. Its writable home holds only data.
"""

import contextlib
import json
import os
import re
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from studio.base.resources import resource
from studio.base.temp_files import temporary_directory
from studio.base.text import decode_text, json_object
from studio.engines.external.failures import signed_out
from studio.engines.external.interface import (
    LONGEST_WAIT_MS,
    MCP_NAME,
    AgentConfig,
    AgentHost,
    Endpoint,
)
from studio.files.visible_files import open_file
from studio.sandbox.host.guest_paths import path_inside

_SIGN_IN = ("data", "opencode", "auth.json")
_SIGN_IN_BYTES = 1 << 16
_PROVIDER = "playpen"
_CONTEXT_TOKENS = {"anthropic": 200_000, "openai": 128_000, "ollama": 32_000}
_REPLY_TOKENS = 32_000
_PERMISSIONS = {
    "run_command": "bash",
    "read_file": "read",
    "write_file": "edit",
    "edit_file": "edit",
}
_SWITCHED_OFF = (
    *("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "PROJECT_CONFIG", "CLAUDE_CODE"),
    *("EXTERNAL_SKILLS", "DEFAULT_PLUGINS", "FFF"),
)


@contextlib.contextmanager
def prepared(config: AgentConfig) -> Iterator[tuple[Path, dict[str, str]]]:
    """Write a fresh config folder, and yield it with the environment. Raises `agent_signed_out`."""
    sign_in = "{}" if config.gateway else _sign_in(config.home_on_host)
    with temporary_directory() as folder:
        # It would make these two, and the .gitignore, and fail because it cannot.
        (programs := folder / "cache/opencode/bin").mkdir(parents=True)
        (settings := folder / "config/opencode").mkdir(parents=True)
        (settings / "plugins").mkdir()
        # With no ripgrep on PATH it would download one at each start, to list files for its menus.
        (programs / "rg").write_bytes(b"#!/bin/sh\nexit 1\n")
        (programs / "rg").chmod(0o755)
        files = {
            ".gitignore": "",
            "AGENTS.md": config.instructions,
            "opencode.json": _as_json(_config(config)),
            "sweep.js": resource("opencode", "sweep.js").read_text("utf-8"),
            "plugins/studio.js": resource("opencode", "plugin.js").read_text("utf-8"),
        }
        for file, text in files.items():
            (settings / file).write_bytes(text.encode(errors="replace"))
        inside = path_inside(folder)
        env = {
            "XDG_CONFIG_HOME": f"{inside}/config",
            "XDG_CACHE_HOME": f"{inside}/cache",
            "XDG_DATA_HOME": f"{config.home}/data",
            "XDG_STATE_HOME": f"{config.home}/state",
            "OPENCODE_DB": f"{config.home}/data/opencode/opencode.db",
            "OPENCODE_TEST_HOME": inside,  # Where it looks for ~/.opencode.
            "OPENCODE_AUTH_CONTENT": sign_in,
            "OPENCODE_SERVER_PASSWORD": secrets.token_hex(16),  # It serves itself on localhost.
            "OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER": "1",
            **{f"OPENCODE_DISABLE_{each}": "1" for each in _SWITCHED_OFF},
        }
        if config.gateway:
            env["STUDIO_GATEWAY_TOKEN"] = config.gateway.token
        yield folder, env


async def sweep(host: AgentHost, folder: Path, env: dict[str, str]) -> None:
    """Remove from its database whatever would load config. The host itself never opens that."""
    if not os.path.lexists(host.config.home_on_host / "data"):
        return
    settings = f"{path_inside(folder)}/config/opencode"
    # In the game, Bun would obey its bunfig.toml and .env.
    arguments = [f"--cwd={settings}", "--no-env-file", f"{settings}/sweep.js"]
    async with host.launch(arguments, {**env, "BUN_BE_BUN": "1"}, show=[folder]) as wire:
        await wire.receive()


def _sign_in(home: Path) -> str:
    """Read the stored sign-ins, and keep only keys and tokens.

    An entry of the kind "wellknown" names further config to load.
    """
    entries: dict[str, Any] = {}
    with contextlib.suppress(OSError), open_file(home.resolve(), _SIGN_IN) as file:
        entries = dict(json_object(decode_text(file.read(_SIGN_IN_BYTES))))
    kept = {
        name: entry
        for name, entry in entries.items()
        if isinstance(entry, dict) and entry.get("type") in ("api", "oauth")
    }
    if not kept:
        raise signed_out("OpenCode")
    return json.dumps(kept)


def _config(config: AgentConfig) -> dict[str, Any]:
    asked = [name for tool, name in _PERMISSIONS.items() if tool in config.allowed]
    asked += ["todowrite", "invalid", f"{MCP_NAME}_*"]
    # Or a chat that allows no commands could still read its sign-in, or change its sessions.
    outside = {"*": "ask", f"{config.home}/*": "deny", "/proc/*": "deny"}
    special = {"external_directory": outside, "doom_loop": "allow"}  # The second is no step.
    settings: dict[str, Any] = {
        "$schema": "https://opencode.ai/config.json",
        # The last match counts. What is denied is not offered: the web, sub-agents and the like.
        "permission": {"*": "deny", **dict.fromkeys(asked, "ask"), **special},
        "agent": {"title": {"disable": True}},
        "share": "disabled",
        "snapshot": False,
        "formatter": False,  # These two would run programs that the game names.
        "lsp": False,
        "experimental": {"continue_loop_on_deny": True, "mcp_timeout": LONGEST_WAIT_MS},
    }
    if config.gateway:
        settings["provider"] = {_PROVIDER: _provider(config, config.gateway)}
        settings |= {"enabled_providers": [_PROVIDER], "model": f"{_PROVIDER}/{config.model}"}
    return settings


def _provider(config: AgentConfig, gateway: Endpoint) -> dict[str, Any]:
    package, effort = "openai-compatible", "reasoningEffort"
    if config.provider == "anthropic":
        package, effort = "anthropic", "effort"
    elif config.provider == "openai" and re.match(r"gpt-([5-9]|\d\d)|o\d", config.model):
        package = "openai"  # These take tools together with reasoning only on /responses.
    context = config.context_tokens or _CONTEXT_TOKENS[config.provider]
    model = {
        "limit": {"context": context, "output": min(_REPLY_TOKENS, context // 4)},
        "modalities": {"input": ["text", "image"], "output": ["text"]},
        "options": {} if config.effort == "default" else {effort: config.effort},
    }
    url = gateway.url if config.provider == "openai" else f"{gateway.url}/v1"
    waits = dict.fromkeys(("headerTimeout", "chunkTimeout"), LONGEST_WAIT_MS)
    return {
        "npm": f"@ai-sdk/{package}",
        "env": ["STUDIO_GATEWAY_TOKEN"],
        "options": {"baseURL": url, **waits},  # The gateway times the server.
        "models": {config.model: model},
    }


def _as_json(settings: dict[str, Any]) -> str:
    """Encode settings so that OpenCode does not expand {env:…} or {file:…} in them."""
    return re.sub(r"\{(?=env:|file:)", r"\\u007b", json.dumps(settings))
