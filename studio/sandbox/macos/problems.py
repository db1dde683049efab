"""Turns the ways in which Seatbelt fails into setup problems."""

from ..errors import Fix, SetupProblem, SetupProblemCode

_AGENT_OFF = "You can play your games, but the agent stays off."


def missing_tool(path: str) -> SetupProblem:
    return SetupProblem(
        "sandbox_tool_missing",
        "This Mac’s sandbox tool is missing",
        "Playpen keeps the agent inside your game’s folder with sandbox-exec, which is a part of "
        f"macOS. {_AGENT_OFF}",
        (Fix("Update macOS in System Settings, then update Playpen.", ()),),
        f"{path} does not exist or cannot be run.",
    )


def problem_from(message: str) -> SetupProblem:
    code: SetupProblemCode
    if "sandbox_apply" in message:
        code, title = "nested_sandbox", "Playpen is running inside another sandbox"
        detail = "macOS does not let a sandboxed program make a sandbox of its own."
        fix = Fix("Quit Playpen and open it from Finder.", ())
    else:
        code, title = "sandbox_broken", "The sandbox didn’t pass its check"
        detail = "Playpen tries the sandbox before it lets an agent in, and this time that failed."
        fix = Fix("Update Playpen and macOS. If that does not help, send us the report.", ())
    return SetupProblem(code, title, f"{detail} {_AGENT_OFF}", (fix,), message.strip())
