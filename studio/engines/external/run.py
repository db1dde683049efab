"""Runs another maker's agent for one turn."""

import asyncio
import contextlib
import dataclasses
import re
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from studio.base.records import events
from studio.base.records.conversation import ModelChoice
from studio.base.resources import resource
from studio.engines.external.auth.auth_status import recording_auth_status
from studio.engines.external.catalogue import check_speaks, home_of, sites_of, title_of
from studio.engines.external.compatibility import check_compatible
from studio.engines.external.context_size import context_size
from studio.engines.external.event_writer import EventWriter
from studio.engines.external.interface import AgentConfig, Driver, Endpoint, SessionLost
from studio.engines.external.mcp_tools import McpToolBridge
from studio.engines.external.process import AgentProcess, driver_for
from studio.engines.external.programs import find_agent
from studio.engines.external.reply_check import ReplyCheck
from studio.engines.external.resume import fold, prompt_for, resumable
from studio.engines.external.step_records import ExternalSteps
from studio.engines.external.turn_host import TurnHost
from studio.engines.gateway import serve_gateway
from studio.engines.interface import TurnContext
from studio.engines.mcp.http_server import serve_tools
from studio.engines.mcp.user_servers import start_user_servers
from studio.engines.notices import report_quarantined
from studio.engines.system_prompt import build_system_prompt
from studio.engines.tools.pipeline import ToolPipeline
from studio.engines.tools.registry import AGENTS_OWN
from studio.guard.external_agent_guard import ExternalAgentGuard
from studio.sandbox.host.agent_homes import agent_home
from studio.sandbox.host.cancellation import uninterrupted
from studio.sandbox.host.guest_paths import path_inside

_RESULT_CHARACTERS = 24_000  # Of one call of the studio's tools.
_RETRIES = 3  # After the creator has opened a site, or a command's change was undone.
_OPENED = "The creator has opened {} for you. Try again what it blocked, if that is still needed."


async def run_agent(turn: TurnContext) -> None:
    choice, history = turn.choice, turn.read_history()
    key = None if choice.signed_in else await turn.keys.get(choice.provider, choice.base_url)
    with recording_auth_status(choice):
        await _run_in_own_sandbox(turn, history, key)


async def _run_in_own_sandbox(
    turn: TurnContext, history: Sequence[events.Event], key: str | None
) -> None:
    choice = turn.choice
    if not choice.signed_in:
        check_speaks(choice.engine, choice.provider)
    agent = await find_agent(choice.engine, turn.game)
    driver, size = driver_for(choice.engine), await context_size(choice, key)
    choice = replace(choice, context_tokens=size.tokens)
    if folded := fold(history, resumable(history, turn.chat, choice)):
        turn.emit(folded)
    name = re.sub(r"\W", "-", f"{turn.chat}-{choice.engine}")
    home = home_of(choice.engine) if choice.signed_in else agent_home(name)
    sites = sites_of(choice.engine, choice.signed_in)
    making = turn.workspace.sandboxes.create(
        title_of(choice.engine), own_home=home, allowed_domains=sites
    )
    async with await making as sandbox:
        process = AgentProcess(sandbox, choice.engine, agent, turn.game)
        notices = check_compatible(turn, process.title, driver.UNASKED, sites)
        agent_guard = ExternalAgentGuard(turn.tool_guard, turn.workspace.access, sandbox)
        # With a sign-in the model is the maker's own. A named agent's steps may go unseen.
        is_judged = not (choice.signed_in or driver.UNASKED)
        holds_text = turn.model.guardrails.at("output")
        writer = EventWriter(turn.emit, holds_text=holds_text, stops_repeats=is_judged)
        recorder = turn.workspace.sandboxes.steps
        steps = ExternalSteps(
            recorder,
            sandbox,
            turn.game,
            lambda: process.orphans.find(),
            always_asks=not driver.UNASKED,
        )
        status: events.ToolStatus = "interrupted"
        try:
            await steps.open()
            async with _serve_agent(
                turn,
                history=history,
                choice=choice,
                key=key,
                home=home,
                process=process,
                agent_guard=agent_guard,
                steps=steps,
                writer=writer,
            ) as host:
                for notice in filter(None, (*notices, size.notice)):
                    host.notice(notice)
                await _drive(turn, history, driver, process, agent_guard, host)
                check = ReplyCheck(turn, writer) if is_judged else None
                while check and (nudge := check.nudge(has_asked_model=host.has_asked_model)):
                    _resume_with(turn.emit(nudge), history, host)
                    await _drive(turn, history, driver, process, agent_guard, host)
            if held := writer.take_held():
                writer.close(status)
                writer.release(await turn.model.screen_reply(held))
        except asyncio.CancelledError:
            status = "canceled"
            raise
        finally:
            await uninterrupted(steps.close())
            writer.close(status)
            report_quarantined((*process.violations, *sandbox.take_violations()), turn.emit)


async def _drive(
    turn: TurnContext,
    history: Sequence[events.Event],
    driver: Driver,
    process: AgentProcess,
    agent_guard: ExternalAgentGuard,
    host: TurnHost,
) -> None:
    """Let the agent work. Start it again to tell it of an opened site or an undone change."""
    for retries_left in reversed(range(_RETRIES + 1)):
        turn.meter.admit()
        process.overlay, process.env = await agent_guard.current_access()
        earlier = len(process.violations)
        try:
            await process.drive(driver.run(host))
        except SessionLost:
            afresh = prompt_for(history, None)
            host.config = dataclasses.replace(host.config, resume=None, prompt=afresh)
            await process.drive(driver.run(host))
        host.message_ended()
        opened = (
            await agent_guard.after_blocks(process.violations[earlier:]) if retries_left else []
        )
        notes = [host.take_undone(), _OPENED.format(", ".join(opened)) if opened else ""]
        if not (any(notes) and retries_left):
            return
        _resume_with(turn.emit(events.Nudged("\n".join(filter(None, notes)))), history, host)


def _resume_with(nudge: events.Event, history: Sequence[events.Event], host: TurnHost) -> None:
    """Have the agent's next start carry on its session with a nudge."""
    prompt = prompt_for([*([] if host.session else history), nudge], None)
    host.config = dataclasses.replace(host.config, resume=host.session, prompt=prompt)


@contextlib.asynccontextmanager
async def _serve_agent(
    turn: TurnContext,
    *,
    history: Sequence[events.Event],
    choice: ModelChoice,
    key: str | None,
    home: Path,
    process: AgentProcess,
    agent_guard: ExternalAgentGuard,
    steps: ExternalSteps,
    writer: EventWriter,
) -> AsyncIterator[TurnHost]:
    """Serve the tools and the gateway on the agent's localhost, and yield its driver's host.

    `choice` is the turn's, with the context size that the model really runs with.
    """
    host: TurnHost

    def admit() -> None:
        with process.working_for_agent():
            turn.meter.admit()
            host.has_asked_model = True

    async with contextlib.AsyncExitStack() as stack:
        servers = await stack.enter_async_context(start_user_servers(turn))
        profile, session = turn.tool_guard.profile(), resumable(history, turn.chat, choice)
        system, offered = build_system_prompt(turn, servers=servers)
        pipeline = ToolPipeline(
            turn, room=_RESULT_CHARACTERS, servers=servers, agent_guard=agent_guard
        )
        bridge = McpToolBridge(turn, process, pipeline, writer, offered)
        listener, url = stack.enter_context(process.port())
        token = await stack.enter_async_context(serve_tools(listener, bridge.specs, bridge.call))
        tools, gateway = Endpoint(f"{url}/mcp", token), None
        if not choice.signed_in:
            listener, url = stack.enter_context(process.port())
            serving = serve_gateway(
                listener,
                choice,
                key,
                admit=admit,
                on_usage=lambda usage: host.counted(usage),
                on_life=process.reset_timeout,
                on_retry=lambda retry: host.retrying(retry.reason, retry.seconds),
                on_failure=process.fail,
            )
            gateway = Endpoint(url, await stack.enter_async_context(serving))
        config = AgentConfig(
            game=path_inside(turn.game),
            home=path_inside(home),
            game_on_host=turn.game,
            home_on_host=home,
            gateway=gateway,
            provider=choice.provider,
            model=choice.model,
            effort=choice.effort,
            context_tokens=choice.context_tokens,
            tools=tools,
            allowed=frozenset(AGENTS_OWN if profile.tools is None else profile.tools),
            instructions=f"{system}\n\n{resource('prompts', 'agent.md').read_text('utf-8')}",
            resume=session.id if session else None,
            prompt=prompt_for(history, session),
        )
        yield (
            host := TurnHost(
                turn,
                history=history,
                process=process,
                agent_guard=agent_guard,
                pipeline=pipeline,
                steps=steps,
                writer=writer,
                config=config,
            )
        )
