"""Initializes an ACP agent and opens its session. A notice names each thing that it cannot do."""

from typing import Any

from studio.base.errors import StudioError
from studio.base.jsonrpc import RpcError
from studio.engines.external.acp import messages
from studio.engines.external.acp.messages import AcpCapabilities, OptionValue, read, read_each
from studio.engines.external.interface import MCP_NAME, AgentConfig, AgentHost, SessionLost
from studio.engines.external.peer import AgentPeer

_NO_SERVICES = {"fs": {"readTextFile": False, "writeTextFile": False}, "terminal": False}
_CHECK = "Check its command under Agents in Settings, or choose another agent."


async def initialize(peer: AgentPeer, title: str) -> AcpCapabilities:
    params = {"protocolVersion": messages.VERSION, "clientCapabilities": _NO_SERVICES}
    result = read(await peer.request("initialize", params), messages.InitializeResult)
    if result.protocol_version != messages.VERSION:
        text = f"{title} does not speak version {messages.VERSION} of the Agent Client Protocol."
        raise StudioError(text, _CHECK, code="agent_misbehaved")
    return result.agent_capabilities


async def open_session(
    peer: AgentPeer, host: AgentHost, title: str, capabilities: AcpCapabilities, config: AgentConfig
) -> str:
    """Open or resume a session, apply the model and effort, and return the session's id.

    `config` is the host's, less what the driver has told the agent in its own way.
    """
    params: dict[str, Any] = {"cwd": config.game, "mcpServers": []}
    if capabilities.mcp_capabilities.get("http") is True:
        headers = [{"name": "Authorization", "value": f"Bearer {config.tools.token}"}]
        server = {"type": "http", "name": MCP_NAME, "url": config.tools.url, "headers": headers}
        params["mcpServers"] = [server]
    else:
        host.notice(
            f"{title} cannot use the studio’s tools, as it takes no MCP server over HTTP. It "
            "cannot play the game, install packages or ask you questions. The studio still "
            "play-tests its work."
        )
    if capabilities.has("systemPrompt") and config.instructions:
        content = [{"type": "text", "text": config.instructions}]
        params["systemPrompt"] = {"mode": "append", "content": content}
    if not (capabilities.load_session or capabilities.has("resume")):
        host.notice(f"{title} forgets the chat after each message, so it is given a short record.")
    if config.resume:
        opened = await _resume(peer, capabilities, {**params, "sessionId": config.resume})
    else:
        opened = read(await peer.request("session/new", params), messages.SessionOpened)
    if not (session := config.resume or opened.session_id):
        raise StudioError(f"{title} did not start a session.", _CHECK, code="agent_misbehaved")

    settings = opened.config_options
    if config.model:
        changed = await _set_option(peer, session, settings, "model", config.model)
        if changed is None:
            host.notice(f"{title} does not list the model “{config.model}”, and may use another.")
        settings = changed or settings
    has_effort = config.effort != "default"
    if (
        has_effort
        and await _set_option(peer, session, settings, "thought_level", config.effort) is None
    ):
        host.notice(f"{title} has no setting for {config.effort} effort, so it uses its own.")
    if config.context_tokens:
        host.notice(f"{title} cannot be told the size of the context, so it uses its own figure.")
    return session


async def _resume(
    peer: AgentPeer, capabilities: AcpCapabilities, params: dict[str, Any]
) -> messages.SessionOpened:
    if not (capabilities.load_session or capabilities.has("resume")):
        raise SessionLost
    try:
        method = "session/resume" if capabilities.has("resume") else "session/load"
        return read(await peer.request(method, params), messages.SessionOpened)
    except RpcError:
        raise SessionLost from None  # Any other cause shows again in the new session.


async def _set_option(
    peer: AgentPeer, session: str, settings: list[Any], category: str, wanted: str
) -> list[Any] | None:
    """Set an option. Return the options afterwards, or None if the agent offers no such value."""
    for setting in read_each(settings, messages.ConfigOption):
        groups = read_each(setting.options, OptionValue) if setting.category == category else []
        grouped = [each for group in groups for each in read_each(group.options, OptionValue)]
        values = [each.value for each in (*groups, *grouped)]
        fitting = [each for each in values if each.endswith(f"/{wanted}")]
        if value := wanted if wanted in values else next(iter(fitting), None):
            if value == setting.current_value:
                return settings
            params = {"sessionId": session, "configId": setting.id, "value": value}
            answer = await peer.request("session/set_config_option", params)
            return read(answer, messages.SessionOpened).config_options
    return None
