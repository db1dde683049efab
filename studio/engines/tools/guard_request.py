"""Puts a tool call in the guard's terms."""

from studio.engines.tools.specs import (
    Arguments,
    ByTheStudio,
    EditFile,
    RunCommand,
    RunOwnTool,
    WriteFile,
)
from studio.guard.answers import AccessRequest
from studio.guard.tool_guard import ToolIntent


def intent_of(tool: str, arguments: Arguments) -> ToolIntent:
    if isinstance(arguments, ByTheStudio):
        return ToolIntent(tool)
    match arguments:
        case RunOwnTool():
            return ToolIntent("run_command", arguments.command, reason=arguments.reason)
        case RunCommand():
            needs = (
                *(AccessRequest("site", each) for each in arguments.sites),
                *(AccessRequest("read", each) for each in arguments.read),
                *(AccessRequest("write", each) for each in arguments.write),
            )
            outside, reason = arguments.outside_sandbox, arguments.reason
            return ToolIntent(tool, arguments.command, needs=needs, outside=outside, reason=reason)
        case WriteFile():
            return ToolIntent(tool, path=arguments.path, change=marked("+", arguments.content))
        case EditFile():
            change = f"{marked('-', arguments.old)}\n{marked('+', arguments.new)}"
            return ToolIntent(tool, path=arguments.path, change=change)
        case _:
            return ToolIntent(tool, path=arguments.path or ".")


def marked(sign: str, text: str) -> str:
    return "\n".join(f"{sign} {line}" for line in text.split("\n"))
