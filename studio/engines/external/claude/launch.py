"""How Claude Code is started. No I/O.

Invariant: each start gets a config folder that did not exist before. No flag stops Claude Code from
taking variables from `.claude.json`, or running the scripts in `session-env`, and its commands can
write both. Only a session's transcript and the sign-in are carried from one start to the next.
The `.claude.json` that its login wrote is part of the sign-in, so no turn can change that one.
"""

import json
import secrets
import uuid
from typing import NamedTuple

from studio.engines.external.auth.login_commands import CLAUDE_LOGIN_FOLDER, CLAUDE_SIGN_IN_PLACES
from studio.engines.external.claude.steps import TOOLS
from studio.engines.external.interface import LONGEST_WAIT_MS, MCP_NAME, AgentConfig, SessionLost

_RETRIES = 5  # About 16 seconds. Its own 10 take three minutes.
_REPLY_TOKENS = 20_000  # It keeps this much free for a reply, which would fill a small context.
_PROJECT = "game"  # In place of a name made from the game's path, so that a game can move.
_TOKEN = "STUDIO_TOOLS_TOKEN"  # Other users of the computer can read arguments.

_FLAGS = (
    "--print",
    "--verbose",
    "--input-format=stream-json",
    "--output-format=stream-json",
    "--include-partial-messages",
    "--replay-user-messages",
    "--permission-mode=manual",
    "--permission-prompt-tool=stdio",
    "--setting-sources=",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--system-prompt-snapshot=off",  # Or a resumed session would keep its first instructions.
)
_SWITCHED_OFF = (
    "AUTO_MEMORY",
    "BACKGROUND_TASKS",
    "CLAUDE_MDS",
    "FILE_MENTIONS",
    "GIT_INSTRUCTIONS",
    "MCP_TASK_BACKGROUND",
    "NONESSENTIAL_TRAFFIC",
    "OFFICIAL_MARKETPLACE_AUTOINSTALL",
)
_VARIABLES = {
    **{f"CLAUDE_CODE_DISABLE_{name}": "1" for name in _SWITCHED_OFF},
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_TELEMETRY": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "ENABLE_CLAUDEAI_MCP_SERVERS": "false",
    "ENABLE_TOOL_SEARCH": "false",
    "CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "1",  # The gate reads a command from the game.
    "CLAUDE_CODE_PROJECT_DIR_NAME": _PROJECT,
    "CLAUDE_CODE_MAX_RETRIES": str(_RETRIES),
    "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT": str(LONGEST_WAIT_MS),
    "MCP_TOOL_TIMEOUT": str(LONGEST_WAIT_MS),
}
# Both can change the start of each request, so a local server would read the whole chat anew.
_KEEPING_THE_CACHE = {
    "CLAUDE_CODE_ATTRIBUTION_HEADER": "0",
    "CLAUDE_CODE_TOTAL_TOKENS_REMINDER": "off",
}
# The gateway times the server. These limits would end a slow model's reply after five minutes.
_WAITING_FOR_THE_GATEWAY = {
    "API_TIMEOUT_MS": str(LONGEST_WAIT_MS),
    "API_FORCE_IDLE_TIMEOUT": "0",
    "CLAUDE_ENABLE_BYTE_WATCHDOG": "0",
    "CLAUDE_ENABLE_STREAM_WATCHDOG": "0",
}
# This runs in the sandbox, so the studio itself never opens the file.
_COPY_SIGN_IN = """
if [ -f "$0" ]; then mkdir "$CLAUDE_CONFIG_DIR" && cp "$0" "$CLAUDE_CONFIG_DIR" || exit; fi
exec "$@"
"""
_SIGN_IN_FILES = (".credentials.json", "anthropic/**", "**/.claude.json*")


class ClaudeLaunch(NamedTuple):
    session: str
    arguments: list[str]
    env: dict[str, str]
    temp_folder: str | None
    """The name of a folder directly in the home, to delete afterwards."""
    through: tuple[str, ...]
    """The command that starts the program, if any."""


def plan_start(config: AgentConfig) -> ClaudeLaunch:
    """Work out the session, arguments and environment of one start."""
    session = _session(config.resume)
    kept = f"{config.home}/session-{session}"
    temp_folder = f"resumed-{secrets.token_hex(8)}" if config.resume else None
    transcript = f"{kept}/projects/{_PROJECT}/{session}.jsonl"
    arguments = [
        *_FLAGS,
        *_tool_flags(config),
        f"--resume={transcript}" if config.resume else f"--session-id={session}",
    ]
    config_folder = f"{config.home}/{temp_folder}" if temp_folder else kept
    env = {**_VARIABLES, "CLAUDE_CONFIG_DIR": config_folder, _TOKEN: config.tools.token}
    through: tuple[str, ...] = ()
    if config.gateway:
        env |= {"ANTHROPIC_BASE_URL": config.gateway.url, "ANTHROPIC_API_KEY": config.gateway.token}
        env |= _KEEPING_THE_CACHE | _WAITING_FOR_THE_GATEWAY
    else:
        env |= {name: at.format(home=config.home) for name, at in CLAUDE_SIGN_IN_PLACES.items()}
        through = ("sh", "-c", _COPY_SIGN_IN, f"{config.home}/{CLAUDE_LOGIN_FOLDER}/.claude.json")
    if config.model:
        arguments.append(f"--model={config.model}")
    if config.effort != "default":
        arguments.append(f"--effort={config.effort}")
    if config.context_tokens:
        # The first holds for a model that it does not know, and the second for one that it does.
        for name in ("MAX_CONTEXT_TOKENS", "AUTO_COMPACT_WINDOW"):
            env[f"CLAUDE_CODE_{name}"] = str(config.context_tokens)
        if config.context_tokens < 4 * _REPLY_TOKENS:
            env["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] = str(config.context_tokens // 4)
    return ClaudeLaunch(session, arguments, env, temp_folder, through)


def _session(resume: str | None) -> str:
    try:
        return str(uuid.UUID(resume) if resume else uuid.uuid4())
    except ValueError:
        raise SessionLost from None


def _tool_flags(config: AgentConfig) -> list[str]:
    offered = [name for name, tool in TOOLS.items() if tool.name in config.allowed]
    rules = {
        # Without these it reads files, and runs commands that it thinks safe, unasked.
        "ask": list(TOOLS),
        # Or a chat that allows no commands could still change its config, or read its sign-in.
        "deny": [
            f"Edit(/{config.home}/**)",
            *(f"Read(/{config.home}/{name})" for name in _SIGN_IN_FILES),
        ],
    }
    settings = {"permissions": rules, "sandbox": {"enabled": False}}
    server = {
        "type": "http",
        "url": config.tools.url,
        "headers": {"Authorization": f"Bearer ${{{_TOKEN}}}"},
        "timeout": LONGEST_WAIT_MS,
        "alwaysLoad": True,
    }
    return [
        f"--tools={','.join(offered)}",
        f"--settings={json.dumps(settings)}",
        f"--mcp-config={json.dumps({'mcpServers': {MCP_NAME: server}})}",
    ]
