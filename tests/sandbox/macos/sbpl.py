"""Reads a Seatbelt profile and says what it allows, as far as the language is publicly known.

It is strict: a word, a filter or a piece of regular expression that it does not know is an error.
"""

import os
import re

MAX_STRING_BYTES = 1025
_TOKEN = re.compile(r'\s+|;[^\n]*|([()])|#"([^"]*)"|"((?:[^"\\]|\\.)*)"|([^\s()";]+)', re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_PLAIN_REGEX = re.compile(rb"(\\[][\\^$*+?(){}|]|\[\^?[^][\\]+\]|\((?!\?)|[^][\\{}(])*+", re.DOTALL)
_FAMILIES = ("file-read", "file-write", "process-info", "ipc-posix-shm-read")
_OPEN_DESPITE_THE_DEFAULT = {"file-link", "file-clone", "system-fcntl", "process-info-pidinfo"}
_FACTS = {
    *("vnode-type", "target", "global-name", "sysctl-name", "extension", "socket-domain"),
    *("fcntl-command", "iokit-registry-entry-class", "xpc-service-name"),
    *("local-name", "preference-domain", "ipc-posix-name"),
}


class Text(str):
    """A string, as opposed to a symbol."""


def read(source):
    stack, offset = [[]], 0
    while offset < len(source):
        if not (token := _TOKEN.match(source, offset)):
            raise ValueError(f"unreadable at {source[offset : offset + 20]!r}")
        offset = token.end()
        bracket, raw, quoted, symbol = token.groups()
        if quoted is not None:
            raw = re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[1]), quoted, flags=re.DOTALL)
        if bracket == "(":
            stack.append([])
        elif bracket and len(stack) > 1:
            stack[-2].append(stack.pop())
        elif bracket:
            raise ValueError("a bracket too many")
        elif raw is not None:
            stack[-1].append(_text(raw))
        elif symbol:
            stack[-1].append(symbol)
    if len(stack) > 1:
        raise ValueError("a bracket too few")
    return stack[0]


def _text(value):
    if len(os.fsencode(value)) > MAX_STRING_BYTES:
        raise ValueError("Error reading string")
    return Text(value)


class Sandbox:
    def __init__(self, source, parameters):
        self._parameters, self._rules, self.services = parameters, {}, []
        version, *rules = read(source)
        assert version == ["version", "1"]
        for verdict, *parts in rules:
            filters = [self._filter(part) for part in parts if isinstance(part, list)]
            for operation in (part for part in parts if not isinstance(part, list)):
                rule = {"allow": True, "deny": False}[verdict], filters
                self._rules.setdefault(operation, []).append(rule)

    def allows(self, operation, path=None, **facts):
        """The last match wins, and a rule for the operation beats any for its family."""
        facts = {name.replace("_", "-"): value for name, value in facts.items()} | {"path": path}
        family = [f"{name}*" for name in _FAMILIES if operation.startswith(name)]
        default = [] if operation in _OPEN_DESPITE_THE_DEFAULT else ["default"]
        for name in (operation, *family, *default):
            for allowed, filters in reversed(self._rules.get(name, ())):
                if not filters or any(matches(facts) for matches in filters):
                    return allowed
        return True

    def _value(self, form):
        return _text(self._parameters[form[1]]) if isinstance(form, list) else form

    def _filter(self, form):
        kind, *rest = form
        if kind.startswith("require-"):
            parts = [self._filter(each) for each in rest]
            assert parts
            how = {"require-all": all, "require-any": any, "require-not": lambda r: not any(r)}[
                kind
            ]
            return lambda facts: how(part(facts) for part in parts)
        if kind in ("local", "remote"):
            return self._address(kind, *rest)
        values = [self._value(each) for each in rest]
        if kind in ("literal", "subpath", "regex"):
            return _path_filter(kind, *values)
        if kind == "global-name":
            self.services += values
        if kind in _FACTS:
            return lambda facts: facts.get(kind) in values
        name = kind.removesuffix("-prefix")
        assert name in _FACTS, kind
        return lambda facts: name in facts and facts[name].startswith(tuple(values))

    def _address(self, end, family, form):
        if family == "unix-socket":
            return self._filter(form)
        host, port = form.split(":")
        assert (family, host) in (("ip", "localhost"), ("ip", "*"))

        def matches(facts):
            # Before it connects, a socket's own address is the wildcard, which counts as localhost.
            address, number = facts.get(end) or ("0.0.0.0", 0)
            is_local = address in ("127.0.0.1", "::1", "0.0.0.0", "::")
            is_ip = "remote" in facts or "local" in facts
            return is_ip and (host == "*" or is_local) and port in ("*", str(number))

        return matches


def _path_filter(kind, value):
    assert isinstance(value, Text)
    if kind == "regex":
        pattern = os.fsencode(value)  # Seatbelt compares bytes.
        assert _PLAIN_REGEX.fullmatch(pattern), value
        search = re.compile(re.sub(rb"\$(\)?)\Z", rb"\\Z\1", pattern), re.DOTALL).search
        return lambda facts: bool(facts["path"] and search(os.fsencode(facts["path"])))
    assert value == "/" or (value.startswith("/") and not value.endswith("/")), value
    below = (value.rstrip("/") + "/",) if kind == "subpath" else ()
    return lambda facts: facts["path"] == value or (facts["path"] or "").startswith(below)
