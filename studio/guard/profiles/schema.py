"""A profile as its file spells it, and the checks that turn that into a `Profile`."""

import os
from collections.abc import Callable
from typing import Annotated, Literal

from msgspec import Meta, Struct

from studio.base.config.config_files import ConfigError
from studio.base.tool_names import TOOL_NAMES, is_of_servers
from studio.guard.profiles.folders import VERSION, key_of
from studio.guard.profiles.profile import SOURCES, ApprovalPolicy, Grant, Profile, SandboxPolicy
from studio.guard.profiles.variables import objection_to
from studio.sandbox import Refused
from studio.sandbox.host.network import Pattern

_MAX_RULES = 200  # Of one kind. Each path is a mount, and a run has room for 900.
_MAX_GRANTS = 50  # Each is a look-up in the keyring, and a search of every output.
_MAX_PLACES = 20  # Attachments, or sources of one kind. Each is read before every turn.
_MAX_PROMPT = 20_000  # Characters. It goes with every request to the model.


class GrantForm(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    name: str
    source: Literal["keyring", "environment"]
    variable: str | None = None


class ProfileForm(Struct, frozen=True, forbid_unknown_fields=True):
    """The keys of `profile.toml`. A new field needs a default, so that older files still load."""

    version: Annotated[int, Meta(ge=1)] = VERSION
    description: str = ""
    tools: str | tuple[str, ...] = "all"
    approvals: ApprovalPolicy = "on-request"
    ask_before_changes: bool = False
    prompt: str = ""
    memory: bool = True
    attachments: tuple[str, ...] = ()
    commands: tuple[str, ...] = SOURCES
    skills: tuple[str, ...] = SOURCES
    sandbox: SandboxPolicy = SandboxPolicy()
    grants: tuple[GrantForm, ...] = ()


class ProfileMistake(ConfigError):
    """A mistake in a profile. `key` and `value` are what to look for, to find its line."""

    def __init__(self, what: str, key: str, value: str = "") -> None:
        super().__init__(what)
        self.key, self.value = key, value


def profile_of(name: str, form: ProfileForm) -> Profile:
    """Check a form, and make the profile. Raises ProfileMistake."""
    if len(form.prompt) > _MAX_PROMPT:
        raise ProfileMistake(f"the prompt is longer than {_MAX_PROMPT:,} characters", "prompt")
    if form.grants and key_of(name) == "hermetic":
        raise ProfileMistake("the hermetic profile can have no grants", "grants")
    if form.grants and not form.sandbox.network:
        raise ProfileMistake("a profile with no network can have no grants", "grants")
    return Profile(
        name=name,
        description=form.description,
        tools=_tools(form.tools),
        approvals=form.approvals,
        ask_before_changes=form.ask_before_changes,
        prompt=form.prompt,
        memory=form.memory,
        attachments=_places("attachments", form.attachments, ()),
        commands=_places("commands", form.commands, SOURCES),
        skills=_places("skills", form.skills, SOURCES),
        sandbox=_policy(form.sandbox),
        grants=_grants(form.grants),
    )


def _tools(given: str | tuple[str, ...]) -> frozenset[str] | None:
    if given in ("all", "none"):
        return None if given == "all" else frozenset()
    if isinstance(given, str):
        raise ProfileMistake(f'tools is "all", "none" or a list, and not {given[:80]!r}', "tools")
    for tool in given:
        if tool not in TOOL_NAMES and not is_of_servers(tool):
            known = ", ".join([*TOOL_NAMES, "mcp", "mcp__SERVER", "mcp__SERVER__TOOL"])
            raise ProfileMistake(
                f"there is no tool {tool[:80]!r}; the tools are {known}", "tools", tool
            )
    return frozenset(given)


def _places(key: str, given: tuple[str, ...], words: tuple[str, ...]) -> tuple[str, ...]:
    if len(given) > _MAX_PLACES:
        raise ProfileMistake(f"{key} has more than {_MAX_PLACES} entries", key)
    places = []
    for entry in given:
        try:
            place = entry.lower() if entry.lower() in words else _path(entry)
        except ValueError as error:
            raise ProfileMistake(str(error), key, entry) from None
        if place not in words and not os.path.isabs(place):
            wanted = " or ".join([*map(repr, words), "a full path, which may begin with ~"])
            raise ProfileMistake(f"{entry[:80]!r} in {key} is not {wanted}", key, entry)
        places.append(place)
    return tuple(dict.fromkeys(places))


def _policy(form: SandboxPolicy) -> SandboxPolicy:
    if form.allowed_domains and not form.network:
        raise ProfileMistake(
            "a profile with no network can have no allowed sites", "allowed_domains"
        )
    if form.writable and form.read_only:
        raise ProfileMistake("a read-only profile can have no writable folders", "writable")

    def rules(key: str, clean: Callable[[str], str]) -> tuple[str, ...]:
        given: tuple[str, ...] = getattr(form, key)
        if len(given) > _MAX_RULES:
            raise ProfileMistake(f"{key} has more than {_MAX_RULES} entries", key)
        cleaned = []
        for rule in given:
            try:
                cleaned.append(clean(rule))
            except (Refused, ValueError) as error:
                raise ProfileMistake(str(error).removesuffix("."), key, rule) from None
        return tuple(dict.fromkeys(cleaned))

    return SandboxPolicy(
        network=form.network,
        read_only=form.read_only,
        allowed_domains=rules("allowed_domains", _domain),
        denied_domains=rules("denied_domains", _domain),
        readable=rules("readable", _path),
        writable=rules("writable", _path),
        deny_read=rules("deny_read", _path),
        deny_write=rules("deny_write", _path),
    )


def _domain(text: str) -> str:
    Pattern.parse(text)
    return text.lower()


def _path(text: str) -> str:
    """Check a path and expand its `~`.

    One that would be taken for another path than was meant is refused, as a deny would then miss.
    """
    shown = repr(text[:80])
    if not text or len(text) > 4096:
        raise ValueError("a path is empty, or longer than 4,096 characters")
    if min(text) < " ":
        raise ValueError(f"{shown} holds a control character; write / in place of a backslash")
    if "*" in text or "?" in text:
        raise ValueError(f"{shown} looks like a pattern, and only exact paths count")
    if text.startswith(("$", "%")):
        raise ValueError(f"{shown} begins with a variable; write the path out, or begin it with ~")
    path = os.path.expanduser(text)
    if path.startswith("~"):
        raise ValueError(f"{shown} is in the home of no known user; your own is ~/")
    return path


def _grants(forms: tuple[GrantForm, ...]) -> tuple[Grant, ...]:
    if len(forms) > _MAX_GRANTS:
        raise ProfileMistake(f"there are more than {_MAX_GRANTS} grants", "grants")
    grants: dict[str, Grant] = {}
    for form in forms:
        variable = form.variable or (form.name if form.source == "environment" else None)
        for name in (form.name, variable):
            if name is not None and (objection := objection_to(name)):
                raise ProfileMistake(f"a grant is refused, as {objection}", "grants", name)
        if variable and form.source == "keyring":
            what = f"{form.name} comes from the keyring, so it takes no variable"
            raise ProfileMistake(what, "grants", variable)
        if form.name.upper() in grants:
            raise ProfileMistake(f"{form.name} is granted twice", "grants", form.name)
        grants[form.name.upper()] = Grant(form.name, variable)
    return tuple(grants.values())
