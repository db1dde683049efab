"""Codex's flags and environment. No I/O."""

import json
from collections.abc import Iterable

from studio.engines.external.interface import LONGEST_WAIT_MS, MCP_NAME, AgentConfig, Endpoint

_GATEWAY = "studio"
_GATEWAY_TOKEN = "STUDIO_GATEWAY_TOKEN"
_TOOLS_TOKEN = "STUDIO_TOOLS_TOKEN"
# Codex runs `git status` by itself, and that would run the filters which the game's .git names.
_NO_REPOSITORY = {"GIT_DIR": "/dev/null"}

_FEATURES_OFF = (
    # They act without asking. With no terminal, nothing can be typed into a running command.
    *("unified_exec_tty", "view_image", "image_generation", "browser_use", "computer_use"),
    # They run code, or start turns, of their own.
    *("hooks", "plugins", "apps", "tool_suggest", "skill_mcp_dependency_install"),
    *("shell_snapshot", "workspace_dependencies", "multi_agent", "goals", "memories"),
    # They hold up a turn.
    *("sleep_tool", "unbounded_connection_retries"),
    # The gateway reads each request.
    "enable_request_compression",
)
_SETTINGS: dict[str, object] = {
    **{f"features.{name}": False for name in _FEATURES_OFF},
    "agents.enabled": False,
    "web_search": "disabled",
    "tools.experimental_request_user_input.enabled": False,
    "skills.include_instructions": False,
    "skills.bundled.enabled": False,
    "project_doc_max_bytes": 0,
    "project_root_markers": [],
    "include_permissions_instructions": False,  # They would say that there is no sandbox.
    "allow_login_shell": False,  # A login shell runs profiles, and drops the sandbox's PATH.
    "shell_environment_policy.exclude": [_GATEWAY_TOKEN, _TOOLS_TOKEN, *_NO_REPOSITORY],
    "check_for_update_on_startup": False,
    "analytics.enabled": False,
    "feedback.enabled": False,
}


def arguments_for(config: AgentConfig) -> list[str]:
    settings = _SETTINGS | {
        "projects": {config.game: {"trust_level": "untrusted"}},
        "features.shell_tool": "run_command" in config.allowed,
        "cli_auth_credentials_store": "ephemeral" if config.gateway else "file",
        f"mcp_servers.{MCP_NAME}": {
            "url": config.tools.url,
            "bearer_token_env_var": _TOOLS_TOKEN,
            "required": True,
            "startup_timeout_sec": 60,
            "tool_timeout_sec": LONGEST_WAIT_MS // 1000,
            "default_tools_approval_mode": "approve",  # The host guards these itself.
            # Called from a script, a tool that waits on a card would have the model poll for it.
            "omit_tools_from": ["code_mode", "deferred"],
        },
    }
    if config.gateway:
        settings |= _provider(config.gateway, "/v1" if config.provider == "ollama" else "")
    if config.context_tokens:
        settings["model_context_window"] = config.context_tokens
    if config.effort != "default":
        settings["model_reasoning_effort"] = config.effort
    flags = (("-c", f"{name}={_toml(value)}") for name, value in settings.items())
    return ["app-server", *(word for flag in flags for word in flag)]


def environment_for(config: AgentConfig) -> dict[str, str]:
    gateway = {_GATEWAY_TOKEN: config.gateway.token} if config.gateway else {}
    own = {"CODEX_HOME": config.home, _TOOLS_TOKEN: config.tools.token, "NO_COLOR": "1"}
    return own | gateway | _NO_REPOSITORY


def thread_settings(config: AgentConfig, skills: Iterable[str]) -> dict[str, object]:
    """Build a thread's settings, with the given skills switched off.

    They are also sent on resuming, as a stored thread's own lie in the writable home. Codex finds
    skills even in an untrusted game, and they can only be switched off one by one.
    """
    return {
        "cwd": config.game,
        "model": config.model or None,
        "modelProvider": _GATEWAY if config.gateway else "openai",
        "sandbox": "danger-full-access",  # Its own cannot start inside the studio's.
        "approvalPolicy": "untrusted",
        "approvalsReviewer": "user",
        "developerInstructions": config.instructions,
        "config": {"skills.config": [{"path": path, "enabled": False} for path in skills]},
    }


def _provider(gateway: Endpoint, path: str) -> dict[str, object]:
    return {
        "model_provider": _GATEWAY,
        f"model_providers.{_GATEWAY}": {
            "name": _GATEWAY,
            "base_url": gateway.url + path,
            "env_key": _GATEWAY_TOKEN,
            "wire_api": "responses",
            "request_max_retries": 0,  # These are silent. It reports those of the stream.
            "stream_idle_timeout_ms": LONGEST_WAIT_MS,  # The gateway times the server.
        },
    }


def _toml(value: object) -> str:
    if isinstance(value, dict):
        pairs = (f"{_toml(name)}={_toml(each)}" for name, each in value.items())
        return f"{{{','.join(pairs)}}}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
