"""The built-in tools' arguments. One definition gives both the schema and the check."""

import functools
import inspect
import json
from collections.abc import Collection
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from studio.base.conversation import ToolRequest, ToolSpec
from studio.base.playtest import MAX_MOVES, Move

S = TypeVar("S", bound=Struct)

_Path = Annotated[str, Meta(min_length=1, max_length=4096, description="Relative to the game.")]
Few = Annotated[list[Annotated[str, Meta(min_length=1, max_length=4096)]], Meta(max_length=4)]
_Words = Annotated[str, Meta(min_length=1, max_length=200)]
_Position = Annotated[int, Meta(ge=1)]


class ListFiles(Struct):
    """List the files of the game, or of one of its folders."""

    path: Annotated[str, Meta(max_length=4096)] = "."


class Search(Struct):
    """Find the lines that hold a text or match a regular expression, in any letter case."""

    pattern: Annotated[str, Meta(min_length=1, max_length=2000)]
    path: Annotated[str, Meta(max_length=4096)] = "."


class ReadFile(Struct):
    """Read a text file. A long one comes in parts; `line` and `column` say where to start."""

    path: _Path
    line: _Position = 1
    column: _Position = 1


class WriteFile(Struct):
    """Create a file with its folders, or replace all of one. For a small change use edit_file."""

    path: _Path
    content: str


class EditFile(Struct):
    """Replace the exact text `old` with `new`. `old` must occur once, unless `every` is true."""

    path: _Path
    old: str
    new: str
    every: bool = False


class RunCommand(Struct):
    """Run a shell command in the game's folder, and wait for it to end. It has no network and no
    other folder, but for what the creator has opened."""

    command: Annotated[str, Meta(min_length=1)]
    seconds: Annotated[int, Meta(ge=1, le=600, description="Its time limit.")] = 120
    sites: Annotated[Few, Meta(description="Hosts that it must reach. The creator is asked.")] = []
    read: Annotated[Few, Meta(description="Paths outside the game that it must read.")] = []
    write: Annotated[Few, Meta(description="Paths outside the game that it must change.")] = []
    outside_sandbox: Annotated[bool, Meta(description="A last resort. The creator is asked.")] = (
        False
    )
    reason: Annotated[str, Meta(description="Why, in a sentence for the creator.")] = ""


class Playtest(Struct):
    """Play the game from its start, and get a report and screenshots. With no moves it plays by
    itself; with moves it does exactly those, so begin by getting past the title screen."""

    moves: Annotated[list[Move], Meta(max_length=MAX_MOVES)] = []


class InstallPackages(Struct):
    """Add npm packages to the game or, with none named, install those of its package.json.
    The creator is asked first. This is the only way to get packages."""

    packages: Annotated[
        list[Annotated[str, Meta(min_length=1, max_length=256)]],
        Meta(max_length=30, description='Such as "three" or "vite@7".'),
    ] = []
    dev: Annotated[bool, Meta(description="True for build tools.")] = False


class Ask(Struct):
    """Ask the creator to choose. Use it rarely: only when a wrong guess would waste much work."""

    question: Annotated[str, Meta(min_length=1, max_length=1000)]
    choices: Annotated[list[_Words], Meta(max_length=6)] = []


class Remember(Struct):
    """Keep a one-line note for later chats: the design, a decision, the creator's taste. Give `new`
    to add one, `old` (a part of its line) to remove one, or both to replace it."""

    new: Annotated[str, Meta(max_length=1000)] = ""
    old: str = ""


class UseSkill(Struct):
    """Load a skill, or a `file` that it names."""

    name: _Words
    file: Annotated[str, Meta(max_length=4096)] = ""
    part: _Position = 1


class RunOwnTool(RunCommand):
    """A call of one of the agent's own tools, as the command that it comes to."""

    stdin: bytes = b""


ByTheStudio = Playtest | InstallPackages | Ask | Remember | UseSkill
Arguments = ListFiles | Search | ReadFile | WriteFile | EditFile | RunCommand | ByTheStudio

TOOLS: dict[str, type[Arguments]] = {
    "list_files": ListFiles,
    "search": Search,
    "read_file": ReadFile,
    "write_file": WriteFile,
    "edit_file": EditFile,
    "run_command": RunCommand,
    "playtest": Playtest,
    "install_packages": InstallPackages,
    "ask": Ask,
    "remember": Remember,
    "use_skill": UseSkill,
}

_UNSAID = ("minLength", "maxLength")  # Checked all the same; spelling them out costs tokens.


class BadCall(Exception):
    """The text is for the model, and says how to call the tool properly."""


def tool_specs(
    names: Collection[str] | None = None, *, may_request: bool = False, may_leave: bool = False
) -> list[ToolSpec]:
    """The model is not shown what it cannot use."""
    specs = [spec_of(name, kind) for name, kind in TOOLS.items() if names is None or name in names]
    unusable = {
        **dict.fromkeys(("sites", "read", "write"), not may_request),
        "outside_sandbox": not may_leave,
        "reason": not (may_request or may_leave),
    }
    for spec in specs:
        for field in [name for name in spec.parameters["properties"] if unusable.get(name)]:
            del spec.parameters["properties"][field]
    return specs


def spec_of(name: str, kind: type[Struct]) -> ToolSpec:
    return msgspec.json.decode(_encoded_spec(name, kind), type=ToolSpec)


@functools.cache
def _encoded_spec(name: str, kind: type[Struct]) -> bytes:
    definitions = msgspec.json.schema(kind)["$defs"]

    def spelt_out(part: Any) -> Any:
        """Small servers do not follow `$ref`."""
        if not isinstance(part, dict):
            return part
        if "$ref" in part:
            whole = definitions[part["$ref"].rpartition("/")[2]]
            return spelt_out({key: whole[key] for key in ("type", "properties", "required")})
        return {
            key: spelt_out(value)
            for key, value in part.items()
            if key not in _UNSAID and (key != "default" or value)
        }

    description = " ".join((inspect.getdoc(kind) or "").split())
    return msgspec.json.encode(ToolSpec(name, description, spelt_out({"$ref": kind.__name__})))


def read_arguments(text: str, kind: type[S]) -> S:
    """Raises ValueError, RecursionError or msgspec.ValidationError."""
    # Small models put real line breaks inside strings; what they meant is not in doubt.
    given = json.loads(text.strip() or "{}", strict=False)
    if isinstance(given, dict):
        given = {key: value for key, value in given.items() if value is not None}
    arguments = msgspec.convert(given, kind, strict=False)
    msgspec.json.encode(arguments)  # Refuses half a surrogate pair, which no file can hold.
    return arguments


def parse_call(call: ToolRequest, *, cut_off: bool) -> Arguments:
    """`cut_off` says that the reply which holds the call ended at the length limit."""
    kind = TOOLS.get(call.name)
    if kind is None:
        raise BadCall(f"There is no tool {call.name[:80]!r}. The tools are {', '.join(TOOLS)}.")
    return checked(call, kind, cut_off=cut_off)


def checked(call: ToolRequest, kind: type[S], *, cut_off: bool) -> S:
    """Raises BadCall."""
    fields = ", ".join(kind.__struct_fields__) or "nothing in it"
    try:
        return read_arguments(call.arguments, kind)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise _bad_arguments(call, error, fields, cut_off) from None


def any_object(call: ToolRequest, *, cut_off: bool) -> dict[str, Any]:
    """For a tool that checks its own arguments. Raises BadCall."""
    try:
        given = msgspec.convert(json.loads(call.arguments.strip() or "{}", strict=False), dict)
        json.dumps(given, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise _bad_arguments(call, error, "the fields of its schema", cut_off) from None
    return given


def _bad_arguments(call: ToolRequest, error: Exception, fields: str, cut_off: bool) -> BadCall:
    if cut_off:
        return BadCall(
            "Your reply reached its length limit in the middle of this call, so nothing was "
            "done. Split the work into smaller files, one for each call."
        )
    return BadCall(
        f"Nothing was done, as the arguments are not right: {error}. "
        f"{call.name} takes one JSON object with: {fields}."
    )
