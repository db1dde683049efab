"""Puts right those slips in a tool call whose meaning is not in doubt. No I/O.

This comes before the call is stored or judged. So guardrails, hooks and the creator see what will
run, and the model reads its own earlier calls in the right form. Any other mistake is left for the
tool's own check, which tells the model.
"""

import ast
import contextlib
import json
import re
import warnings
from collections.abc import Sequence
from typing import Any

from studio.base.records.conversation import ToolRequest, ToolSpec
from studio.base.tool_names import TOOL_NAMES

# What other agents' tools call our arguments, in lower case and without separators.
_OTHER_NAMES = {
    "path": ("filepath", "filename", "file", "directory", "dir", "folder"),
    "content": ("contents", "text", "code", "filetext", "filecontent"),
    "old": ("oldstring", "oldstr", "oldtext"),
    "new": ("newstring", "newstr", "newtext"),
    "every": ("replaceall",),
    "command": ("cmd",),
    "pattern": ("query", "regex"),
    "choices": ("options",),
}
_WRAPPERS = ("arguments", "parameters", "args", "input")
_FILE_TEXTS = ("content", "old", "new", "pattern")
_JSON_FILES = (".json", ".webmanifest", ".gltf", ".tmj", ".ldtk")
_FENCED = re.compile(r"```\w*\s(.*)```", re.DOTALL)
_BROKEN = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)


def mend_call(call: ToolRequest, tools: Sequence[ToolSpec]) -> ToolRequest:
    """Return the call as it was meant. One that needs no mending keeps its exact text."""
    if not (tool := _tool_meant(call.name, tools)):
        return call
    arguments = call.arguments
    with contextlib.suppress(*_BROKEN):
        given, was_json = _parse(arguments)
        # Only our own tools are known to take no other arguments than those that they list.
        meant = _fitted(given, tool.parameters) if tool.name in TOOL_NAMES else given
        if isinstance(meant, dict) and (meant != given or not was_json):
            arguments = json.dumps(meant, ensure_ascii=False, allow_nan=False).encode().decode()
    return ToolRequest(call.id, tool.name, arguments)


def _tool_meant(name: str, tools: Sequence[ToolSpec]) -> ToolSpec | None:
    """Find a tool, also by a name such as "functions.writeFile" or "write_file<|channel|>"."""
    bare = _plain(re.split("[<(]", name)[0].rpartition(".")[2])
    exact = [tool for tool in tools if tool.name == name]
    alike = exact or [tool for tool in tools if _plain(tool.name) == bare]
    return alike[0] if len(alike) == 1 else None


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _parse(text: str) -> tuple[Any, bool]:
    """Read arguments, and say whether they were plain JSON. Nothing that is cut off is read."""
    with contextlib.suppress(ValueError):
        if isinstance(given := json.loads(text), dict):
            return given, True
    text = fenced[1] if (fenced := _FENCED.fullmatch(text.strip())) else text
    try:
        given = json.loads(text, strict=False)  # With real line breaks inside its strings.
    except ValueError:
        if re.search(r"\\[^\\nt'\"]", text.replace("\\\\", "")):  # Python reads these otherwise.
            raise
        with warnings.catch_warnings(action="ignore"):
            given = ast.literal_eval(text.strip())  # Single quotes, or a comma after the last item.
    return json.loads(given, strict=False) if isinstance(given, str) else given, False


def _fitted(given: Any, schema: dict[str, Any]) -> Any:
    fields = schema.get("properties", {})
    if not isinstance(given, dict):
        return given
    for wrapper in _WRAPPERS:
        is_all = wrapper not in fields and given.keys() <= {wrapper, "name"}
        if is_all and isinstance(given.get(wrapper), dict):
            return _fitted(given[wrapper], schema)
    meant = dict(given)
    for field in fields.keys() - given.keys():
        names = (_plain(field), *_OTHER_NAMES.get(field, ()))
        found = [key for key in meant if key not in fields and _plain(key) in names]
        if len(found) == 1:
            meant[field] = meant.pop(found[0])
    is_json_file = str(meant.get("path")).lower().endswith(_JSON_FILES)
    for field in fields.keys() & meant.keys():
        if fields[field].get("type") == "array":
            meant[field] = _as_list(meant[field])
        elif field in _FILE_TEXTS:
            meant[field] = _as_text(meant[field], field, is_json_file=is_json_file)
    return meant


def _as_list(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith("["):
        return json.loads(value, strict=False)
    is_one = isinstance(value, dict) or (isinstance(value, str) and re.fullmatch(r"[^\s,]+", value))
    return [value] if is_one else value


def _as_text(value: Any, field: str, *, is_json_file: bool) -> Any:
    if type(value) is int:  # Not a float, whose spelling is lost: 1.50 is not 1.5 in a file.
        return str(value)
    if field == "content" and isinstance(value, dict | list):
        if is_json_file:
            return json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
        if isinstance(value, list) and value and all(isinstance(line, str) for line in value):
            return "".join(line.removesuffix("\n") + "\n" for line in value)
    return value
