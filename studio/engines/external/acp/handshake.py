"""Greets an ACP agent and opens its session. What it cannot do is said aloud."""

from typing import Any

from studio.base.errors import StudioError
from studio.base.jsonrpc import RpcError
from studio.engines.external.acp import messages
from studio.engines.external.acp.messages import AcpCapabilities, SettingValue, read, read_each
from studio.engines.external.interface import MCP_NAME, AgentConfig, AgentHost, SessionLost
from studio.engines.external.peer import AgentPeer

_NO_SERVICES = {"fs": {"readTextFile": False, "writeTextFile": False}, "terminal": False}
_CHECK = "Check its command under Agents in Settings, or choose another agent."


async def greet(peer: AgentPeer, title: str) -> AcpCapabilities:
    hello = {"protocolVersion": messages.VERSION, "clientCapabilities": _NO_SERVICES}
    greeting = read(await peer.request("initialize", hello), messages.Greeting)
    if greeting.protocol_version != messages.VERSION:
        text = f"{title} does not speak version {messages.VERSION} of the Agent Client Protocol."
        raise StudioError(text, _CHECK, code="agent_misbehaved")
    return greeting.agent_capabilities


async def open_session(
    peer: AgentPeer, host: AgentHost, title: str, able: AcpCapabilities, config: AgentConfig
) -> str:
    """`terms` are the seat's, less what the driver has told the agent in its own way."""
    asked: dict[str, Any] = {"cwd": config.game, "mcpServers": []}
    if able.mcp_capabilities.get("http") is True:
        headers = [{"name": "Authorization", "value": f"Bearer {config.tools.token}"}]
        server = {"type": "http", "name": MCP_NAME, "url": config.tools.url, "headers": headers}
        asked["mcpServers"] = [server]
    else:
        host.notice(
            f"{title} cannot use the studio’s tools, as it takes no MCP server over HTTP. It "
            "cannot play the game, install packages or ask you questions. The studio still "
            "play-tests its work."
        )
    if able.has("systemPrompt") and config.instructions:
        content = [{"type": "text", "text": config.instructions}]
        asked["systemPrompt"] = {"mode": "append", "content": content}
    if not (able.load_session or able.has("resume")):
        host.notice(f"{title} forgets the chat after each message, so it is given a short record.")
    if config.resume:
        opened = await _reopen(peer, able, {**asked, "sessionId": config.resume})
    else:
        opened = read(await peer.request("session/new", asked), messages.SessionOpened)
    if not (session := config.resume or opened.session_id):
        raise StudioError(f"{title} did not start a session.", _CHECK, code="agent_misbehaved")

    settings = opened.config_options
    if config.model:
        changed = await _choose(peer, session, settings, "model", config.model)
        if changed is None:
            host.notice(f"{title} does not list the model “{config.model}”, and may use another.")
        settings = changed or settings
    has_effort = config.effort != "default"
    if (
        has_effort
        and await _choose(peer, session, settings, "thought_level", config.effort) is None
    ):
        host.notice(f"{title} has no setting for {config.effort} effort, so it uses its own.")
    if config.context_tokens:
        host.notice(f"{title} cannot be told the size of the context, so it uses its own figure.")
    return session


async def _reopen(
    peer: AgentPeer, able: AcpCapabilities, asked: dict[str, Any]
) -> messages.SessionOpened:
    if not (able.load_session or able.has("resume")):
        raise SessionLost
    try:
        method = "session/resume" if able.has("resume") else "session/load"
        return read(await peer.request(method, asked), messages.SessionOpened)
    except RpcError:
        raise SessionLost from None  # Any other cause shows again in the new session.


async def _choose(
    peer: AgentPeer, session: str, settings: list[Any], category: str, wanted: str
) -> list[Any] | None:
    """The settings afterwards, or None if the agent offers no such value."""
    for setting in read_each(settings, messages.ConfigOption):
        groups = read_each(setting.options, SettingValue) if setting.category == category else []
        grouped = [each for group in groups for each in read_each(group.options, SettingValue)]
        values = [each.value for each in (*groups, *grouped)]
        fitting = [each for each in values if each.endswith(f"/{wanted}")]
        if value := wanted if wanted in values else next(iter(fitting), None):
            if value == setting.current_value:
                return settings
            asked = {"sessionId": session, "configId": setting.id, "value": value}
            answer = await peer.request("session/set_config_option", asked)
            return read(answer, messages.SessionOpened).config_options
    return None
