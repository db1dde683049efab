"""Offers the studio's tools to an external agent over MCP, and passes its calls to the pipeline."""

import itertools
from collections.abc import Sequence

from msgspec import Struct

from studio.base.records import events
from studio.base.records.conversation import ToolRequest, ToolSpec
from studio.engines.external.catalogue import entry_of
from studio.engines.external.event_writer import EventWriter
from studio.engines.external.process import AgentProcess
from studio.engines.interface import TurnContext
from studio.engines.notices import report_violations
from studio.engines.tools.arguments import GamePath
from studio.engines.tools.definitions import request_access
from studio.engines.tools.pipeline import ToolPipeline
from studio.engines.tools.registry import AGENTS_OWN
from studio.engines.tools.specs import spec_of


class SeePicture(Struct):
    """See a PNG, JPEG, GIF, WebP or SVG, with its size and frames. Read text with your own tool."""

    path: GamePath


class McpToolBridge:
    def __init__(
        self,
        turn: TurnContext,
        process: AgentProcess,
        pipeline: ToolPipeline,
        writer: EventWriter,
        offered: Sequence[ToolSpec],
    ) -> None:
        """Of the `offered` tools, the agent gets those for which it has none of its own."""
        self._turn, self._process, self._pipeline, self._writer = turn, process, pipeline, writer
        self._numbers = itertools.count()
        entry = entry_of(turn.choice.engine)
        own = set(AGENTS_OWN).difference(entry.studio_tools)
        has_commands = any(spec.name == "run_command" for spec in offered)
        if entry.reads_by_command and not has_commands:
            own -= {"list_files", "search", "read_file"}
        self.specs = [spec for spec in offered if spec.name not in own]
        if "read_file" in own and any(spec.name == "read_file" for spec in offered):
            self.specs.append(spec_of("read_file", SeePicture))
        if turn.tool_guard.profile().approvals != "never":
            self.specs.append(spec_of(request_access.NAME, request_access.RequestAccess))

    async def call(self, name: str, arguments: str) -> events.ToolResult:
        key = f"mcp {next(self._numbers)}"
        if all(spec.name != name for spec in self.specs):
            return events.ToolResult(key, "", "error", "The studio has no such tool.")

        def announce(call: ToolRequest) -> None:
            self._writer.start(key, call.name, call.arguments)

        result = events.ToolResult(key, name, "canceled", "This call was stopped while it ran.")
        with self._process.working_for_agent():
            try:
                asked = ToolRequest(key, name, arguments)
                result, violations = await self._pipeline.run(asked, announce, seen={})
            finally:
                self._writer.end(key, result)
            report_violations(violations, self._turn.emit)
        return result
