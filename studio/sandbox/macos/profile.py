"""Translates a run's policy into a Seatbelt profile. Does no I/O.

Invariants:
- No path, and no name from a path, is in the profile's text. Each is a parameter.
- The last matching rule wins, so every opening comes before every deny.
- A rule for one operation beats a rule for its family, in any order. So openings name only the
  families `file-read*` and `file-write*`, and the metadata of folders and links is all that a deny
  leaves open.
- A rule with no filter would match everything, and is never written.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..errors import Refused
from ..policy.paths import inside, inside_any, parent, upwards
from ..protection.names import SETTINGS_NAMES
from .base_profile import ESSENTIALS
from .confinement import Confinement
from .patterns import MAX_STRING_BYTES, any_spelling, depth, names_at, size

MAX_DEPTH = 64  # Each folder above a game takes six bytes of a pattern.

_READ, _WRITE = "file-read* process-exec", "file-write* file-link"
# The disk that holds /Users and /private is mounted here too. Seatbelt sees the short spelling.
_FIRMLINKED = '(subpath "/System/Volumes/Data")'
_PREFERENCE_SERVICES = (
    '(global-name "com.apple.cfprefsd.daemon")',
    '(global-name "com.apple.cfprefsd.agent")',
    '(local-name "com.apple.cfprefsd.agent")',
)
_CFPREFS = ('(ipc-posix-name-prefix "apple.cfprefs.")',)


class SeatbeltProfile(NamedTuple):
    text: str
    parameters: dict[str, str]

    def command(self, sandbox_exec: str, file: str, argv: Sequence[str]) -> list[str]:
        """Build the argv that runs `argv` under this profile, whose text is in `file`."""
        values = [word for each in self.parameters.items() for word in ("-D", "=".join(each))]
        return [sandbox_exec, "-f", file, *values, "--", *argv]


def check_path_limits(policy: Confinement) -> None:
    """Raise Refused for a path that would void the profile."""
    anchors = (*policy.readable, *policy.writable, *policy.games, policy.games_root or "/")
    for path in (*anchors, *policy.secrets, *policy.deny_read, *policy.deny_write):
        if size(path) > MAX_STRING_BYTES:
            raise Refused(f"{path[:80]}… is longer than macOS allows a path to be.")
    for path in anchors:
        if depth(path) > MAX_DEPTH:
            raise Refused(f"{path} lies more than {MAX_DEPTH} folders deep. Move it higher up.")


def profile(policy: Confinement, *, ports: Collection[int] | None, mark: str) -> SeatbeltProfile:
    """Write the profile for a run.

    `ports` are those on localhost that the run may connect to; None is no network at all.
    """
    check_path_limits(policy)
    writer = _Writer(policy)
    sections = [
        ESSENTIALS,
        _rule("By which the watcher knows this run", "allow mach-lookup", [_service(mark)]),
        *writer.openings(),
        *writer.preferences(),
        *writer.denies(),
        *writer.network(ports),
    ]
    return SeatbeltProfile("\n".join(filter(None, sections)), writer.parameters)


class _Writer:
    def __init__(self, policy: Confinement) -> None:
        self._policy, self._opened = policy, policy.readable | policy.writable
        self._names: dict[str, str] = {}

    @property
    def parameters(self) -> dict[str, str]:
        return {name: value for value, name in self._names.items()}

    def openings(self) -> Iterator[str]:
        policy = self._policy
        system = [
            self._but(self._filter("subpath", path), path, policy.hidden)
            for path in sorted(policy.system)
        ]
        yield _rule("The system, without the homes and games in it", f"allow {_READ}", system)
        yield _rule("Opened", f"allow {_READ}", self._all("subpath", self._opened))
        yield _rule("Writable", f"allow {_WRITE}", self._all("subpath", policy.writable))
        yield _rule("Names only", "allow file-read*", self._all("literal", policy.listable))
        links = self._all("literal", policy.links)
        yield _rule("Links that lead to them", "allow file-read-metadata", links)

    def preferences(self) -> Iterator[str]:
        """Open the preferences service, which itself checks each domain against this profile."""
        if domains := self._all("preference-domain", self._policy.preferences):
            yield _rule("Preferences", "allow user-preference-read", domains)
            yield _rule("Their service", "allow mach-lookup", _PREFERENCE_SERVICES)
            yield _rule("Its record of what has changed", "allow ipc-posix-shm-read*", _CFPREFS)

    def denies(self) -> Iterator[str]:
        policy = self._policy
        secrets = [self._but(self._spellings(p), p, policy.exempt) for p in sorted(policy.secrets)]
        closed = [*secrets, *map(self._spellings, sorted(policy.deny_read)), _FIRMLINKED]
        yield _rule("Secret or denied", f"deny {_READ} {_WRITE} file-clone", closed)
        kept = [p for p in sorted(policy.deny_write) if not policy.is_protected_name(p)]
        yield _rule("Read-only", f"deny {_WRITE}", [self._spellings(path) for path in kept])
        yield _rule("Protected names, in any letter case", f"deny {_WRITE}", self._names_in_games())
        pinned = [self._spellings(path, and_below=False) for path in sorted(self._pinned())]
        yield _rule(
            "Moving or replacing these would take a path out from under its rule",
            "deny file-write-unlink file-write-create",
            pinned,
        )
        whole_folders = ["(vnode-type DIRECTORY)"]
        yield _rule("So would a clone of its folder", "deny file-clone", whole_folders)

    def network(self, ports: Collection[int] | None) -> Iterator[str]:
        folders = self._all("subpath", self._policy.socket_folders)
        local, remote = (
            [f"({end} unix-socket {f})" for f in folders] for end in ("local", "remote")
        )
        if ports is not None:
            local.append('(local ip "localhost:*")')
            remote += [f'(remote ip "localhost:{port:d}")' for port in sorted(ports)]
        yield _rule("Serving", "allow network-bind network-inbound", local)
        yield _rule("Connecting", "allow network-outbound", remote)

    def _names_in_games(self) -> list[str]:
        policy = self._policy
        folders_by_depth: dict[int, list[str]] = defaultdict(list)
        if policy.games_root:
            folders_by_depth[depth(policy.games_root) + 1].append(policy.games_root)
        for game in policy.games:
            if parent(game) != policy.games_root:
                folders_by_depth[depth(game)].append(game)
        return [
            f"(require-all (require-any {' '.join(self._all('subpath', folders))})\n"
            f'    (regex #"{names_at(segments, SETTINGS_NAMES)}"))'
            for segments, folders in sorted(folders_by_depth.items())
        ]

    def _pinned(self) -> set[str]:
        """List the writable paths whose renaming would take a path out from under its rule."""
        policy = self._policy
        denied = (*policy.secrets, *policy.deny_read, *policy.deny_write)
        roots = (*policy.writable, *policy.games, *filter(None, [policy.games_root]))
        starts = {*roots, *policy.kept_links, *map(parent, denied)}
        steps = {step for path in starts for step in upwards(path)}
        return {step for step in steps if inside_any(step, policy.writable)}

    def _spellings(self, path: str, *, and_below: bool = True) -> str:
        """Match a path under every name that the disk takes for it, as it may not exist yet."""
        exact = self._filter("subpath" if and_below else "literal", path)
        opening = next((step for step in upwards(path) if step in self._opened), path)
        if opening == path or path in self._policy.games:
            return exact
        pattern = self._filter("regex", any_spelling(opening, path, and_below=and_below))
        return f"(require-any {exact} (require-all {self._filter('subpath', opening)} {pattern}))"

    def _but(self, matching: str, path: str, exceptions: Iterable[str]) -> str:
        """Narrow a filter by the exceptions that lie in `path`."""
        holes = self._all("subpath", [each for each in exceptions if inside(each, path)])
        spared = "".join(f" (require-not {hole})" for hole in holes)
        return f"(require-all {matching}{spared})" if holes else matching

    def _all(self, kind: str, paths: Iterable[str]) -> list[str]:
        return [self._filter(kind, path) for path in sorted(paths)]

    def _filter(self, kind: str, value: str) -> str:
        name = self._names.setdefault(value, f"P{len(self._names)}")
        return f'({kind} (param "{name}"))'


def _service(name: str) -> str:
    if not name.replace(".", "").isalnum():
        raise ValueError(f"{name!r} cannot be a run's mark")
    return f'(global-name "{name}")'


def _rule(comment: str, verdict: str, filters: Sequence[str]) -> str:
    lines = "".join(f"\n  {each}" for each in filters)
    return f"; {comment}\n({verdict}{lines})\n" if filters else ""
