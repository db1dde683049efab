"""The changes that Settings makes to profiles.

- A file that cannot be read is not written, except by `restore_profile`, which keeps a copy.
- Only the values that changed are touched, so comments and order stay.
"""

import contextlib
import re
import shutil
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import tomlkit
from tomlkit.exceptions import TOMLKitError

from studio.base.config.config_files import ConfigError, read_text
from studio.base.config.toml_edits import editable, key_in
from studio.base.errors import StudioError
from studio.base.paths import config_file
from studio.files.names import windows_objection
from studio.guard.profiles import folders
from studio.guard.profiles.env_file import (
    changed_text,
    env_path,
    env_text,
    profile_environment,
    variables_in,
)
from studio.guard.profiles.profile import Grant, Profile
from studio.guard.profiles.reading import read
from studio.guard.profiles.schema import GrantForm, ProfileForm, profile_of
from studio.guard.profiles.variables import objection_to

_NAME = re.compile(r"\w[\w .-]{0,39}")


def change_profile(name: str, changes: Mapping[str, Any]) -> None:
    """Change a profile's file. `changes` is shaped like it, and holds only what changes."""
    profile, form, path = read(name)
    with _refusing():
        _checked(profile.name, form, changes)
        document = tomlkit.parse(_editable(path))
        _update(document, changes)
        text = tomlkit.dumps(document)
        tomlkit.parse(text)
    folders.write(folders.folder_of(name) / folders.FILE, text)


def check_grant(name: str, grant: Grant) -> None:
    """Raise what `add_grant` would, and change nothing."""
    profile, form, _ = read(name)
    with _refusing():
        wider = _checked(profile.name, form, {"grants": _spelt(_with(profile, grant))})
    if grant.name in profile_environment(replace(wider, grants=())):
        raise StudioError(
            f"{grant.name} is already one of this profile's variables.",
            "Remove it under Profiles, or choose another name.",
            code="bad_profile",
        )


def add_grant(name: str, grant: Grant) -> None:
    """Add a grant to a profile, in place of any with the same name."""
    check_grant(name, grant)
    change_profile(name, {"grants": _spelt(_with(read(name)[0], grant))})


def remove_grant(name: str, grant: Grant) -> None:
    kept = [each for each in read(name)[0].grants if each != grant]
    change_profile(name, {"grants": _spelt(kept)})


def change_variables(name: str, changes: Mapping[str, str | None]) -> None:
    """Set variables in a profile's `.env`. None removes one."""
    profile, path = read(name)[0], env_path(name)
    profile_environment(profile)
    with _refusing():
        if objection := next(filter(None, map(objection_to, changes)), None):
            raise ConfigError(objection)
        text = changed_text(env_text(path), changes)
        variables_in(text, profile)
    folders.write(path, text)


def copy_profile(source: str, name: str) -> str:
    """Copy a profile, without its `.env` or its grants' values. Return the new name."""
    name = name.strip()
    if not _NAME.fullmatch(name) or windows_objection(name):
        raise StudioError(
            f"{name[:80]!r} cannot be a profile's name.",
            "Use up to 40 letters, digits, spaces and dashes.",
            code="bad_profile",
        )
    taken = {*folders.BUILT_IN, *(folders.key_of(each.name) for each in folders.folders())}
    if folders.key_of(name) in taken:
        raise StudioError(f"The name “{name}” is taken.", "Choose another.", code="bad_profile")
    _, form, path = read(source)
    with _refusing():
        document = tomlkit.parse(_editable(path))
        # What an edited built-in leaves out would fall back to wider defaults in the copy.
        _update(document, _left_out(msgspec.to_builtins(form), document))
        for kind in ("skills", "commands"):
            if (own := folders.folder_of(source) / kind).is_dir():
                shutil.copytree(own, config_file("profiles") / name / kind, symlinks=True)
    folders.write(config_file("profiles") / name / folders.FILE, tomlkit.dumps(document))
    return name


def delete_profile(name: str) -> None:
    if folders.key_of(name) in folders.BUILT_IN:
        raise StudioError(f"“{name}” is built in, and cannot be deleted.", code="bad_profile")
    folder = folders.folder_of(name)
    with _refusing():
        if folder.is_symlink():
            folder.unlink()
        else:
            shutil.rmtree(folder)


def restore_profile(name: str) -> None:
    """Reset a built-in profile. An edited file is kept as `profile.toml.old`; `.env` stays."""
    key, folder = folders.key_of(name), folders.folder_of(name)
    if key not in folders.BUILT_IN:
        raise StudioError(f"“{name}” is not built in.", code="bad_profile")
    if is_edited(name):
        with _refusing():
            (folder / folders.FILE).replace(folder / f"{folders.FILE}.old")
        folders.write_shipped(key, folder)


def is_edited(name: str) -> bool:
    """Whether a built-in profile's file differs from the shipped one, or cannot be read."""
    key = folders.key_of(name)
    try:
        return folders.file_in_force(key, folders.folder_of(name)) != folders.shipped_file(key)
    except (StudioError, OSError, ConfigError):
        return True


@contextlib.contextmanager
def _refusing() -> Iterator[None]:
    """Turn the errors of checking and writing into a StudioError."""
    try:
        yield
    except (ConfigError, msgspec.ValidationError, TOMLKitError) as error:
        raise StudioError(f"That was not saved: {error}.", code="bad_profile") from None
    except OSError as error:
        raise StudioError(
            f"{error.filename} could not be changed: {error.strerror}.",
            "Check that you may write there.",
            code="storage_failed",
        ) from None


def _editable(path: Path) -> str:
    return editable(folders.unstamped(read_text(path)))


def _checked(name: str, form: ProfileForm, changes: Mapping[str, Any]) -> Profile:
    table = msgspec.to_builtins(form)
    table |= {**changes, "sandbox": table["sandbox"] | changes.get("sandbox", {})}
    return profile_of(name, msgspec.convert(table, ProfileForm))


def _with(profile: Profile, grant: Grant) -> list[Grant]:
    by_name = {each.name.upper(): each for each in (*profile.grants, grant)}
    return list(by_name.values())


def _spelt(grants: Sequence[Grant]) -> list[dict[str, str]]:
    forms = (
        GrantForm(g.name, "environment" if g.variable else "keyring", g.variable) for g in grants
    )
    return [msgspec.to_builtins(form) for form in forms]


def _left_out(whole: Mapping[str, Any], table: Mapping[str, Any]) -> dict[str, Any]:
    missing = {}
    for key, value in whole.items():
        if isinstance(value, dict):
            missing[key] = _left_out(value, table.get(key_in(table, key), {}))
        elif key_in(table, key) not in table and value != ():
            missing[key] = value
    return missing


def _update(table: MutableMapping[str, Any], changes: Mapping[str, Any]) -> None:
    for name, value in changes.items():
        key = key_in(table, name)
        old = table.get(key)
        if isinstance(value, dict) and isinstance(old, dict):
            _update(old, value)
        elif isinstance(value, list | tuple) and isinstance(old, list):
            if old or name != "grants":
                _update_list(old, value)
            else:
                table[key] = value
        elif isinstance(value, str) and "\n" in value:
            table[key] = tomlkit.string(value, multiline=True)
        else:
            table[key] = value


def _update_list(items: list[Any], wanted: Sequence[Any]) -> None:
    """Make `items` hold `wanted`, touching only what differs. No profile list is ordered."""
    kept = [_meaning(item) for item in wanted]
    for at in reversed(range(len(items))):
        if _meaning(items[at]) not in kept:
            del items[at]
    there = [_meaning(item) for item in items]
    for item in wanted:
        if _meaning(item) not in there:
            items.append(item)


def _meaning(item: Any) -> object:
    """Return a list item in a form that is the same for every spelling of one grant."""
    if not isinstance(item, dict):
        return item
    grant = {key.lower(): value.strip() for key, value in item.items()}
    return grant["name"], grant["source"].lower(), grant.get("variable") or grant["name"]
