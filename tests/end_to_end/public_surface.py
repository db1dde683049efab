"""Reads the public surface as a flat table, and compares it with a recorded one.

A key is a path such as `rpc > turns/start > input`, and its value holds the facts that a caller
relies on. To record what a release has added, once the test passes:

    .venv/bin/python -m tests.end_to_end.public_surface
"""

import argparse
import dataclasses
import importlib
import inspect
import json
import os
import re
import subprocess
import tempfile
import types
import typing
from pathlib import Path
from unittest import mock

import msgspec

import studio.sandbox
from studio.base.error_codes import ErrorCode
from studio.base.records.events import Envelope, Event
from studio.cli.arguments import parse_arguments
from studio.rpc.methods import methods_for
from studio.sandbox.errors import SetupProblemCode
from tests.support.machine import STUDIO, put
from tests.support.servers.model_server import ModelServer

RECORD = Path(__file__).with_name("public_surface.json")
SEPARATOR = " > "
# The module that holds each file's format, as its one struct with a `version`.
FILE_FORMATS = {
    "settings.toml": "studio.base.config.settings",
    "rules.toml": "studio.base.config.rules",
    "profile.toml": "studio.guard.profiles.schema",
    "guardrails.toml": "studio.guard.guardrails.index",
    "hooks.toml": "studio.hooks.index",
    "mcp.toml": "studio.engines.mcp.config",
    "agents.toml": "studio.engines.external.catalogue",
    "agent-tools/*.json": "studio.skills.own_tools",
}
_LOWER_LIMITS = ("minimum", "exclusiveMinimum", "minLength", "minItems")
_UPPER_LIMITS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_SCHEMA_FACTS = (*_LOWER_LIMITS, *_UPPER_LIMITS, "pattern", "default")
_BAD_REQUESTS = {
    "not JSON": "{",
    "not a request": "1",
    "no such method": '{"jsonrpc": "2.0", "id": 1, "method": "nope"}',
    "wrong parameter": '{"jsonrpc": "2.0", "id": 1, "method": "sessions/get"}',
    "refused": '{"jsonrpc": "2.0", "id": 1, "method": "sessions/get", "params": {"session": "x"}}',
}


def breaks(recorded, present):
    """List each change that would break a caller of the recorded surface."""
    found = [f"{path} is gone" for path in recorded if path not in present]
    for path, facts in present.items():
        if path in recorded:
            found += [f"{path}: {each}" for each in _narrowings(recorded[path], facts)]
        elif facts.get("required") and path.rpartition(SEPARATOR)[0] in recorded:
            found.append(f"{path} is new and required")
    return found


def _narrowings(then, now):
    for fact in sorted(then.keys() | now.keys()):
        old, new = then.get(fact), now.get(fact)
        if fact in ("types", "choices"):  # With none listed, all are accepted.
            holds = new is None or (old is not None and all(each in new for each in old))
        elif fact in _LOWER_LIMITS:
            holds = new is None or (old is not None and new <= old)
        elif fact in _UPPER_LIMITS:
            holds = new is None or (old is not None and new >= old)
        elif fact in ("required", "pattern"):
            holds = new in (None, old)
        else:
            holds = fact not in then or (fact in now and new == old)
        if not holds:
            yield f"{fact} was {old!r} and is {new!r}"


def read_surface(folder):
    """Read the whole surface. `folder` is an empty place for a home and a game."""
    parts = (_commands(), _rpc_parameters(), _rpc_process(folder), _events(), _files(), _sandbox())
    codes = {"error codes": ErrorCode, "setup problem codes": SetupProblemCode}
    entries = [
        ((name,), {"choices": sorted(typing.get_args(kind))}) for name, kind in codes.items()
    ]
    entries += [entry for part in parts for entry in part]
    return json.loads(json.dumps({SEPARATOR.join(path): facts for path, facts in entries}))


def _commands():
    parse = argparse.ArgumentParser.parse_known_args
    with mock.patch.object(
        argparse.ArgumentParser, "parse_known_args", autospec=True, side_effect=parse
    ) as spy:
        parse_arguments([])
    return _parser(("studio",), spy.call_args.args[0])


def _parser(path, parser):
    yield path, {}
    position = 0
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, command in action.choices.items():
                yield from _parser((*path, name), command)
        elif not isinstance(action, argparse._HelpAction):
            facts = {"values": 1 if action.nargs in (None, "?") else action.nargs}
            facts["types"] = {int: ["int"], float: ["int", "float"]}.get(action.type)
            facts["choices"] = action.choices
            facts["required"] = action.required or None
            facts["repeats"] = isinstance(action, argparse._AppendAction) or None
            if action.default and action.default != argparse.SUPPRESS:
                facts["default"] = str(action.default)
            position += not action.option_strings
            for name in action.option_strings or [f"argument {position}"]:
                yield (*path, name), {k: v for k, v in facts.items() if v is not None}


def _rpc_parameters():
    for name, method in methods_for(mock.Mock()).items():
        yield from _struct(("rpc", name), typing.get_type_hints(method)["params"])


def _rpc_process(folder):
    """Run one turn through `studio rpc`, and read what it and the model server receive."""
    put(folder / "studio/config/settings.toml", "version = 1\noutside_sandbox = true\n")
    put(folder / "studio/config/skills/a/SKILL.md", "---\nname: a\ndescription: A.\n---\nA.")
    (game := folder / "game").mkdir()
    home = {"HOME": str(folder), "STUDIO_HOME": str(folder / "studio"), "STUDIO_API_KEY": "made-up"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with ModelServer() as server:
        command = [*STUDIO, "rpc", "--base-url", f"{server.url}/v1", "--model", "m"]
        with subprocess.Popen(command, env=os.environ | home, **pipes) as process:
            entries = list(_converse(process, str(game)))
    yield from entries
    for tool in server.requests[0]["tools"]:
        yield from _schema(("tool", tool["function"]["name"]), tool["function"]["parameters"], {})
    # Only a reader that is far behind gets the other one, so these are read from the source.
    source = "".join(
        file.read_text("utf-8") for file in Path(studio.__file__).parent.glob("rpc/**/*.py")
    )
    yield ("rpc notifications",), {"choices": sorted(set(re.findall(r'"(turn/\w+)"', source)))}


def _converse(process, game):
    messages = map(json.loads, process.stdout)

    def exchange(line):
        print(line, file=process.stdin, flush=True)
        return next(each for each in messages if "id" in each)

    def call(method, **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        result = exchange(json.dumps(request))["result"]
        yield ("rpc result", method), {"choices": sorted(result)}
        return result

    hello = yield from call("initialize", cards="person")
    yield ("rpc methods",), {"protocol": hello["protocol"], "choices": hello["methods"]}
    for name, line in _BAD_REQUESTS.items():
        yield ("rpc error", name), {"code": exchange(line)["error"]["code"]}
    session = (yield from call("sessions/create", game=game))["id"]
    yield from call("turns/start", session=session, input="Hello")
    next(each for each in messages if each["params"]["type"] == "turn_finished")
    for method in ("sessions/usage", "sessions/events", "sessions/export", "turns/list"):
        yield from call(method, session=session)
    for method in ("sessions/list", "checkpoints/save", "checkpoints/list", "memory/get"):
        yield from call(method, game=game)
    for method in ("models/list", "profiles/list", "tools/list", "skills/list", "commands/list"):
        yield from call(method)


def _events():
    yield from _struct(("every event",), Envelope)
    for event in typing.get_args(Event):
        for path, facts in _struct(("event", event.__struct_config__.tag), event):
            if len(path) != 3 or path[2] not in (*Envelope.__struct_fields__, "type"):
                yield path, facts


def _files():
    for name, module in FILE_FORMATS.items():
        [struct] = [
            each
            for each in vars(importlib.import_module(module)).values()
            if "version" in getattr(each, "__struct_fields__", ()) and each.__module__ == module
        ]
        yield from _struct(("file", name), struct)


def _struct(path, struct):
    schema = msgspec.json.schema(struct)
    return _schema(path, schema, schema["$defs"])


def _schema(path, schema, definitions, required=False):
    """Flatten a JSON Schema. The names of its definitions are not public, and are left out."""
    options = [
        definitions[each["$ref"].rpartition("/")[2]] if "$ref" in each else each
        for each in schema.get("anyOf", [schema])
    ]
    facts = {"required": True} if required else {}
    facts |= {k: each[k] for each in (*options, schema) for k in _SCHEMA_FACTS if k in each}
    if choices := [choice for each in options for choice in each.get("enum", ())]:
        facts["choices"] = choices + [None] * ({"type": "null"} in options)
    elif all("type" in each for each in options):
        kinds = {each["type"] for each in options}
        facts["types"] = sorted(kinds | {"integer"} if "number" in kinds else kinds)
    if isinstance(facts.get("default"), dict):  # Its own fields have theirs, and may grow.
        del facts["default"]
    yield path, facts
    for option in options:
        for name, part in option.get("properties", {}).items():
            yield from _schema((*path, name), part, definitions, name in option.get("required", ()))
        for part in (option.get("items"), option.get("additionalProperties")):
            if isinstance(part, dict):
                yield from _schema((*path, "each"), part, definitions)


def _sandbox():
    for name in studio.sandbox.__all__:
        kind, path = getattr(studio.sandbox, name), ("studio.sandbox", name)
        bases = [each.__name__ for each in kind.__mro__[1:] if issubclass(each, Exception)]
        yield path, {"choices": bases} if bases else {}
        if dataclasses.is_dataclass(kind) or issubclass(kind, tuple):
            yield from _parameters(path, kind)
            continue
        if bases and "__init__" in vars(kind):
            yield from _parameters(path, kind, _read_type_names)
        for field, hint in typing.get_type_hints(kind).items():
            if not field.startswith("_"):
                yield (*path, field), {"types": _type_names(hint)}
        for member, value in inspect.getmembers(kind):
            is_public = not member.startswith("_") or member in ("__aenter__", "__aexit__")
            if is_public and isinstance(value, property):
                yield (*path, member), {"types": _type_names(value.fget.__annotations__["return"])}
            elif is_public and (inspect.isfunction(value) or inspect.ismethod(value)):
                returns = _type_names(typing.get_type_hints(value)["return"])
                facts = {"async": inspect.iscoroutinefunction(value), "returns": returns}
                yield (*path, f"{member}()"), facts
                yield from _parameters((*path, f"{member}()"), value)


def _parameters(path, function, names_of=None):
    parameters = inspect.signature(function, eval_str=True).parameters.values()
    named = [each for each in parameters if each.name not in ("self", "_")]
    for position, each in enumerate(named):
        facts = {"types": (names_of or _type_names)(each.annotation)}
        if each.kind != each.KEYWORD_ONLY:
            facts["position"] = position
        if each.default is each.empty:
            facts["required"] = True
        elif isinstance(each.default, str | int | float | tuple | None):
            facts["default"] = each.default
        yield (*path, each.name), facts


def _read_type_names(hint):
    """Name the type of an error's field. Callers only read it, so a Literal of texts is a `str`."""
    if typing.get_origin(hint) is typing.Literal:
        return sorted({type(each).__name__ for each in typing.get_args(hint)})
    return _type_names(hint)


def _type_names(hint):
    """Name each alternative of an annotation, without its module."""
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        return sorted(name for part in parts for name in _type_names(part))
    if origin is typing.Literal:
        return sorted(map(repr, parts))
    is_ours = isinstance(hint, type) and hint.__module__.startswith("studio.")
    if is_ours and hint.__name__ not in studio.sandbox.__all__:
        return ["object"]  # Its name is not public.
    return [re.sub(r"\b(\w+\.)+(?=\w)", "", inspect.formatannotation(hint))]


def write_record():
    with tempfile.TemporaryDirectory() as folder:
        surface = read_surface(Path(folder))
    lines = (f"{json.dumps(path)}: {json.dumps(facts)}" for path, facts in surface.items())
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    write_record()
