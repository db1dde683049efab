"""The class reference of the installed Godot, which Godot itself writes out once."""

import asyncio
import difflib
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from studio.base.temp_files import draft_in
from studio.files.temp_folder import room_explained, temporary_folder
from studio.files.walk import open_in
from studio.runtimes.godot.launch import Launcher, failure, find_godot
from studio.sandbox import ProcessSandbox
from studio.sandbox.host.locations import locations, make_private_folder

_GLOBAL = "@GlobalScope"
_MAX_ABOUT = 1200  # Of a class's description. Its members matter more.
_NOISE = re.compile(
    r"\[csharp\].*?\[/csharp\]|\[/?(?:codeblocks?|gdscript|code|b|i|url)\b[^\]]*\]", re.S
)


class _Member(Struct):
    """A method, argument, property, signal, constant or enum."""

    name: str
    type: str = ""
    description: str = ""
    value: int | str | None = None
    default_value: str = ""
    arguments: "list[_Member]" = []
    values: "list[_Member]" = []
    return_type: str = ""
    return_value: dict[str, str] = {}
    getter: str = ""
    setter: str = ""


class _Class(Struct):
    name: str
    inherits: str = ""
    description: str = ""
    properties: list[_Member] = []
    members: list[_Member] = []
    methods: list[_Member] = []
    signals: list[_Member] = []
    constants: list[_Member] = []
    enums: list[_Member] = []


class _Api(Struct):
    classes: list[_Class]
    builtin_classes: list[_Class]
    utility_functions: list[_Member]
    global_enums: list[_Member]


async def look_up(sandbox: ProcessSandbox, game: Path, name: str) -> str:
    """Describe a class, a "Class.member" or a global name. Raises StudioError."""
    launcher = await find_godot(sandbox, game)
    version = ".".join(map(str, launcher.version))
    kept = Path(make_private_folder(f"{locations().cache}/godot-classes"), f"{version}.json")
    try:
        api = await asyncio.to_thread(_read, kept)
    except (OSError, msgspec.DecodeError):
        await _write_out(launcher, kept)
        api = await asyncio.to_thread(_read, kept)
    return f"Godot {version}\n{_describe(api, name.strip().removesuffix('()'))}"


def _read(kept: Path) -> _Api:
    return msgspec.json.decode(kept.read_bytes(), type=_Api)


async def _write_out(launcher: Launcher, kept: Path) -> None:
    """Have Godot write its reference. No project is open, so nothing of a game's runs."""

    def keep(folder: Path) -> None:
        with open_in(folder, "extension_api.json") as file, draft_in(kept.parent) as draft:
            draft.write_bytes(file.read())
            draft.replace(kept)

    async with temporary_folder() as folder:
        arguments: list[str | Path] = ["--path", folder, "--dump-extension-api-with-docs"]
        if (await launcher.run(arguments, writable=[folder], timeout=120)).exit_code != 0:
            raise failure("it did not write out its class reference")
        with room_explained():
            await asyncio.to_thread(keep, folder)


def _describe(api: _Api, name: str) -> str:
    top = _Class(_GLOBAL, methods=api.utility_functions, enums=api.global_enums)
    classes = {each.name: each for each in (*api.classes, *api.builtin_classes, top)}
    owner, _, member = name.rpartition(".")
    if name in classes:
        lineage = " < ".join(each.name for each in _lineage(classes, name))
        about = _plain(classes[name].description)[:_MAX_ABOUT]
        return "\n".join([lineage, about, *(line for line, _ in _members(classes[name]))])
    if owner and owner not in classes:
        return _unknown(f"class {owner[:80]!r}", owner, list(classes))
    known = {
        found.name: f"{each.name}: {line}\n{_plain(found.description)}"
        for each in reversed(list(_lineage(classes, owner or _GLOBAL)))
        for line, found in _members(each, with_accessors=True)
    }
    others = [*known, *(() if owner else classes)]
    return known.get(member) or _unknown(f"name {name[:80]!r}", member, others)


def _lineage(classes: dict[str, _Class], name: str) -> Iterator[_Class]:
    while name in classes:
        yield classes[name]
        name = classes[name].inherits


def _members(of: _Class, *, with_accessors: bool = False) -> Iterator[tuple[str, _Member]]:
    """Yield each member, with the line that declares it."""
    accessors = {name for each in of.properties for name in (each.getter, each.setter)}
    for each in (*of.properties, *of.members):
        yield f"var {each.name}: {each.type}", each
    for each in of.methods:
        if with_accessors or each.name not in accessors:
            gives = _type(each.return_type or each.return_value.get("type", "void"))
            yield f"func {each.name}({_arguments(each)}) -> {gives}", each
    for each in of.signals:
        yield f"signal {each.name}({_arguments(each)})", each
    for each in of.constants:
        yield f"const {each.name} = {each.value}", each
    for enum in of.enums:
        yield f"enum {enum.name}: {', '.join(each.name for each in enum.values)}", enum
        for each in enum.values if with_accessors else ():
            yield f"const {each.name} = {each.value}", each


def _arguments(of: _Member) -> str:
    return ", ".join(
        f"{each.name}: {_type(each.type)}" + f" = {each.default_value}" * bool(each.default_value)
        for each in of.arguments
    )


def _type(name: str) -> str:
    kind, _, inner = name.rpartition("::")
    return f"Array[{inner}]" if kind == "typedarray" else inner


def _plain(text: str) -> str:
    return _NOISE.sub("", text).strip()


def _unknown(what: str, name: str, known: list[str]) -> str:
    near = difflib.get_close_matches(name[:80], known, 6)
    return f"There is no {what}." + f" The nearest are {', '.join(near)}." * bool(near)
