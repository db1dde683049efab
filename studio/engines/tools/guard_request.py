"""Puts a tool call in the guard's terms."""

from studio.engines.tools.specs import (
    Arguments,
    ByTheStudio,
    EditFile,
    RunCommand,
    RunOwnTool,
    WriteFile,
)
from studio.guard.answers import Need
from studio.guard.tool_guard import Wish


def wish_of(tool: str, arguments: Arguments) -> Wish:
    if isinstance(arguments, ByTheStudio):
        return Wish(tool)
    match arguments:
        case RunOwnTool():
            return Wish("run_command", arguments.command, reason=arguments.reason)
        case RunCommand():
            needs = (
                *(Need("site", each) for each in arguments.sites),
                *(Need("read", each) for each in arguments.read),
                *(Need("write", each) for each in arguments.write),
            )
            outside, reason = arguments.outside_sandbox, arguments.reason
            return Wish(tool, arguments.command, needs=needs, outside=outside, reason=reason)
        case WriteFile():
            return Wish(tool, path=arguments.path, change=marked("+", arguments.content))
        case EditFile():
            change = f"{marked('-', arguments.old)}\n{marked('+', arguments.new)}"
            return Wish(tool, path=arguments.path, change=change)
        case _:
            return Wish(tool, path=arguments.path or ".")


def marked(sign: str, text: str) -> str:
    return "\n".join(f"{sign} {line}" for line in text.split("\n"))
