"""A signed-in agent, with no tools and no game, as the model for reviews and guardrails."""

import asyncio
import json
from collections.abc import Callable
from pathlib import Path

from studio.base.records.conversation import ModelChoice, ModelSaid, Usage, UserSaid
from studio.base.records.events import ToolResult
from studio.base.temp_files import temporary_directory
from studio.engines.external.auth.auth_status import recording_auth_status
from studio.engines.external.catalogue import home_of, sites_of
from studio.engines.external.event_writer import EventWriter
from studio.engines.external.interface import AgentConfig, AgentStep, Endpoint, Prompt
from studio.engines.external.process import AgentProcess, driver_for
from studio.engines.external.programs import find_agent
from studio.engines.external.resume import as_prompt
from studio.engines.mcp.http_server import serve_tools
from studio.models.interface import Limits, Progress, Reply, Request
from studio.sandbox import ProcessSandbox
from studio.sandbox.host.guest_paths import path_inside
from studio.sandbox.host.search_path import toolchain_path

_LIMITS = Limits(100_000, 8_000)  # Below those of every model that these sign-ins offer.
_NO_TOOLS = "You have no tools here. Answer in text."
_IN_PLACE_OF = "In place of calling {}, answer with only its arguments, as JSON of this schema: {}"


class AgentModel:
    def __init__(self, choice: ModelChoice) -> None:
        self._choice = choice

    async def limits(self) -> Limits:
        return _LIMITS

    async def complete(self, request: Request, on_progress: Callable[[Progress], None]) -> Reply:
        choice, home = self._choice, await asyncio.to_thread(home_of, self._choice.engine)
        with temporary_directory() as empty:
            agent = await find_agent(choice.engine, empty)
            async with await ProcessSandbox.create(
                readable_roots=[empty],
                own_home=home,
                allowed_domains=sites_of(choice.engine, True),
                path_resolver=toolchain_path,
            ) as sandbox:
                process = AgentProcess(sandbox, choice.engine, agent, empty)
                with process.port() as (listener, url):
                    async with serve_tools(listener, [], _no_tool) as token:
                        tools = Endpoint(f"{url}/mcp", token)
                        host = _TextOnlyHost(process, _config(choice, request, empty, home, tools))
                        with recording_auth_status(choice):
                            await process.drive(driver_for(choice.engine).run(host))
        return Reply(ModelSaid(host.writer.take_held()), "end", host.usage)

    async def close(self) -> None:
        pass


def _config(
    choice: ModelChoice, request: Request, empty: Path, home: Path, tools: Endpoint
) -> AgentConfig:
    schemas = [
        _IN_PLACE_OF.format(each.name, json.dumps(each.parameters)) for each in request.tools
    ]
    user_messages = [each for each in request.messages if isinstance(each, UserSaid)]
    text = "\n\n".join([*(each.text for each in user_messages), *schemas])
    return AgentConfig(
        game=path_inside(empty),
        home=path_inside(home),
        game_on_host=empty,
        home_on_host=home,
        gateway=None,
        provider=choice.provider,
        model=choice.model,
        effort=choice.effort,
        context_tokens=None,
        tools=tools,
        allowed=frozenset(),
        instructions=f"{request.system}\n\n{_NO_TOOLS}",
        resume=None,
        prompt=as_prompt(text, [picture for each in user_messages for picture in each.pictures]),
    )


async def _no_tool(name: str, arguments: str) -> ToolResult:
    return ToolResult("", name, "error", _NO_TOOLS)


class _TextOnlyHost:
    """An AgentHost that keeps the agent's reply, and refuses every step."""

    def __init__(self, process: AgentProcess, config: AgentConfig) -> None:
        self.config, self.launch, self.usage = config, process.launch, Usage()
        self.writer = EventWriter(lambda _: None, holds_text=True)
        self.text, self.message_ended = self.writer.text, self.writer.said
        self.retrying = self.writer.retrying

    def used(self, usage: Usage) -> None:
        self.usage = self.usage.plus(usage)

    async def permit(self, step: AgentStep) -> str | None:
        self.writer.start(step.id, step.tool, "")  # Counted, so that it cannot go on for ever.
        return _NO_TOOLS

    async def steering(self) -> list[Prompt]:
        return []

    def session_started(self, session: str) -> None: ...

    def thinking(self) -> None: ...

    def step_started(self, step: AgentStep) -> None: ...

    async def step_ended(
        self, step_id: str, ok: bool, text: str, diff: str = "", *, goes_on: bool = False
    ) -> None: ...

    def notice(self, text: str) -> None: ...
