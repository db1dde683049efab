"""Describes tools to a model: each one's name, description and JSON schema."""

import functools
import inspect
from collections.abc import Collection
from typing import Any

import msgspec
from msgspec import Struct

from studio.base.records.conversation import ToolSpec
from studio.engines.tools.registry import TOOLS

_OMITTED = ("minLength", "maxLength")  # Checked all the same; spelling them out costs tokens.


def tool_specs(
    names: Collection[str] | None = None, *, may_request: bool = False, may_leave: bool = False
) -> list[ToolSpec]:
    """Describe the named built-in tools, or all, without the arguments that the chat cannot use.

    The agent `may_request` sites and folders, and `may_leave` the sandbox, by asking the creator.
    """
    specs = [spec_of(name, tool) for name, tool in TOOLS.items() if names is None or name in names]
    for spec in specs:
        for field in TOOLS[spec.name].hidden_arguments(
            may_request=may_request, may_leave=may_leave
        ):
            del spec.parameters["properties"][field]
    return specs


def spec_of(name: str, kind: type[Struct]) -> ToolSpec:
    """Describe a struct as a tool. Each call returns a fresh copy."""
    return msgspec.json.decode(_encoded_spec(name, kind), type=ToolSpec)


@functools.cache
def _encoded_spec(name: str, kind: type[Struct]) -> bytes:
    definitions = msgspec.json.schema(kind)["$defs"]

    def inlined(part: Any) -> Any:
        """Replace each `$ref` with its definition, as small servers do not follow one."""
        if not isinstance(part, dict):
            return part
        if "$ref" in part:
            whole = definitions[part["$ref"].rpartition("/")[2]]
            return inlined({key: whole[key] for key in ("type", "properties", "required")})
        if "enum" in part:  # Some services refuse a choice that has no type.
            return {"type": "string", **part}
        return {
            key: inlined(value)
            for key, value in part.items()
            if key not in _OMITTED and (key != "default" or value)
        }

    description = " ".join((inspect.getdoc(kind) or "").split())
    return msgspec.json.encode(ToolSpec(name, description, inlined({"$ref": kind.__name__})))
