"""Reads the YAML files of pnpm and Yarn, which are untrusted."""

import contextlib
import re
from collections.abc import Iterator

_MAX_DEPTH = 20  # These files nest six deep.
# Both managers mend a lock with git's marks in it, so both sides of a conflict count.
_CONFLICT_MARK = re.compile(r"(?m)^(?:<{7}|\|{7}|={7}|>{7}).*")


def yaml_values(text: str) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield each scalar as text, after the keys that lead to it, as far as the YAML is valid.

    It reads the parser's events and builds nothing, so aliases and nesting cannot exhaust the host.
    """
    if not text:
        return
    import yaml  # Late: most games have no such file.

    keys: list[str | None] = []  # For each open mapping its key, if read yet; "" for a list.
    with contextlib.suppress(yaml.YAMLError):
        for event in yaml.parse(_CONFLICT_MARK.sub("", text), yaml.CBaseLoader):
            if isinstance(event, yaml.CollectionStartEvent):
                if len(keys) == _MAX_DEPTH:
                    return
                keys.append(None if isinstance(event, yaml.MappingStartEvent) else "")
                continue
            if isinstance(event, yaml.CollectionEndEvent):
                keys.pop()
            elif isinstance(event, yaml.ScalarEvent):
                if keys and keys[-1] is None:
                    keys[-1] = event.value or " "
                    continue
                yield tuple(filter(None, keys)), event.value
            if keys and keys[-1]:
                keys[-1] = None


def yaml_value(text: str, *keys: str) -> str:
    """Return the first scalar under these keys, or "" if there is none."""
    return next((value for path, value in yaml_values(text) if path == keys), "")
