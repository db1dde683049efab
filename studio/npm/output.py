"""Turns what a package manager prints into progress and errors for a creator."""

import re
from collections.abc import Callable, Sequence

from studio.base.error_codes import ErrorCode
from studio.base.errors import SitesBlocked, StudioError
from studio.npm.registries import is_allowed
from studio.sandbox import RunResult
from studio.sandbox.host.stops import why_stopped

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")
_CREDENTIALS = re.compile(r"(?<=://)[^/\s@]+@")
_STAGES = (
    (
        re.compile(r"^npm http (fetch|cache).*\.tgz|Fetching packages|Fetch step|^Packages: "),
        "Downloading packages…",
    ),
    (
        re.compile(r"^npm http |Resolving packages|Resolution step|^Progress: "),
        "Looking up packages…",
    ),
    (re.compile(r"Linking dependencies|Link step"), "Putting packages in place…"),
    (re.compile(r"Building fresh|must be built|^> .*install$|install\$ "), "Setting packages up…"),
)
_COUNT = re.compile(r"^Progress: .*added (\d+)")
_COUNT_STEP = 25

_NOISE = re.compile(
    r"^npm (http|warn|notice|WARN|verbose)|^(warning|info) |^\W*WARN|Progress: resolved"
    r"|^\[\d/\d\]|^\s*at "
    r"|A complete log|Log files were not|YN0000: [┌└·]|YN0013|^npm (error|ERR!)\s*$|^yarn \w+ v\d"
    r"|DeprecationWarning|--trace-deprecation"
)
_OUTDATED = re.compile(
    r"package-lock\.json.{0,40} are in sync|can only install with an existing|EUSAGE|ELOCKVERIFY"
    r"|lockfile needs to be updated|lockfile would have been (modified|created)"
    r"|ERR_PNPM_(OUTDATED_LOCKFILE|LOCKFILE_\w+|BROKEN_LOCKFILE|NO_LOCKFILE|FROZEN_LOCKFILE\w*)"
)
_NOT_FOUND = re.compile(
    r"\bE404\b|\bETARGET\b|ENOVERSIONS|ERR_PNPM_(FETCH_404|NO_MATCHING_VERSION)|YN0082"
    r"|Couldn't find (package|any versions)|Response Code: 404|404 \(?Not Found|: Not found"
)
_SIGN_IN = re.compile(r"\bE401\b|ENEEDAUTH|FETCH_401|401 Unauthorized|YN0041")
_UNREACHABLE = re.compile(
    r"ECONN(REFUSED|RESET)|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|\bE5\d\d\b|FETCH_5\d\d|META_FETCH_FAIL"
    r"|Bad Gateway|Service Unavailable|tunneling socket|CERT_|_CERT|UNABLE_TO_VERIFY|certificate"
    r"|Bad response: 5|statusCode=5"
)
_NOT_CACHED = re.compile(r"ENOTCACHED|NO_OFFLINE|offline mode|in our cache|YN0080|has been blocked")
_OLD_NODE = re.compile(r"code EBADENGINE|UNSUPPORTED_ENGINE|requires at least Node")
_PEERS = re.compile(r"code ERESOLVE|npm (error|ERR!) (Missing|Invalid): ")


class InstallProgress:
    """A reader of an install's output that reports each stage once, and a count now and then."""

    def __init__(self, on_progress: Callable[[str], None]) -> None:
        self._on_progress, self._reported = on_progress, set[str]()
        self._rest: dict[str, str] = {}
        self._count = 0

    def feed(self, stream: str, text: str) -> None:
        *lines, rest = (self._rest.get(stream, "") + text).split("\n")
        self._rest[stream] = rest[:1000]
        for line in (_ESCAPES.sub("", line[:1000]) for line in lines):
            self._once(next((words for mark, words in _STAGES if mark.search(line)), ""))
            if counted := _COUNT.match(line):
                self._count = int(counted[1][:9])
            elif line.startswith("npm http") and ".tgz" in line:
                self._count += 1
            if self._count >= _COUNT_STEP:
                self._once(f"{self._count - self._count % _COUNT_STEP} packages so far…")

    def _once(self, words: str) -> None:
        if words and words not in self._reported:
            self._reported.add(words)
            self._on_progress(words)


def is_about_peers(result: RunResult) -> bool:
    return _PEERS.search(result.stderr) is not None


def is_about_the_store(result: RunResult) -> bool:
    return (
        re.search(r"ERR_PNPM_(UNEXPECTED_\w*STORE|MODULES_BREAKING|\w+_DIFF)", result.stdout)
        is not None
    )


def outdated(lock_name: str, detail: str = "") -> StudioError:
    return StudioError(
        f"{lock_name} does not match package.json, so it cannot be used as it is.{detail}",
        "Allow the lock file to be updated.",
        code="lock_outdated",
    )


def failure(
    result: RunResult, open_hosts: Sequence[str], *, kept_lock: str = "", offline: bool = False
) -> StudioError:
    """Explain a failed install. `kept_lock` names the lock file, if it was not to be changed."""
    text = _CREDENTIALS.sub("", _ESCAPES.sub("", f"{result.stdout}\n{result.stderr}"))
    text = re.sub(r"(?s)npm (error|ERR!) Clean install a project.*", "", text)  # Its manual.
    lines = [line[:300].rstrip() for line in text.split("\n") if line.strip()]
    lines = [line for line in lines if not _NOISE.search(line)]
    text = "\n".join(lines)
    details = "\n".join(["", "", *lines[-12:], ""]) if lines else ""

    def error(code: ErrorCode, message: str, next_step: str) -> StudioError:
        return StudioError(message + details, next_step, code=code)

    stops = why_stopped(result.violations)
    if result.timed_out or stops:
        why = stops[0] if stops else "The install took too long and was stopped."
        return error("install_failed", why, "Try again.")
    if kept_lock and _OUTDATED.search(text):
        return outdated(kept_lock, details)
    if _OLD_NODE.search(text):
        return error("node_too_old", "A package needs another Node.js.", "Install a newer Node.js.")
    blocked = [each for each in result.violations if each.kind == "network"]
    if blocked and not _NOT_FOUND.search(text):
        sites = list(dict.fromkeys(re.sub(r":(443|80)$", "", it.target) for it in blocked[:5]))
        was_open = is_allowed(blocked[0].target, open_hosts)
        if was_open:
            return SitesBlocked(blocked[0].detail + details, ())
        message = f"The install needs {', '.join(sites)}, which is not allowed."
        return SitesBlocked(message + details, sites)
    if offline and _NOT_CACHED.search(text):
        return error("not_cached", "Some packages have not been downloaded yet.", "Install them.")
    if _SIGN_IN.search(text):
        message = "The registry wants a sign-in, and Playpen never hands your tokens to a game."
        return error("registry_unreachable", message, "Install this game’s packages yourself.")
    if _NOT_FOUND.search(text):
        message = "The registry does not have a package or a version that was asked for."
        return error("no_such_package", message, "Check its name, or ask the agent to.")
    if _UNREACHABLE.search(text):
        message = "The package registry could not be reached."
        return error("registry_unreachable", message, "Check your connection, then try again.")
    return error("install_failed", "The packages could not be installed.", "Ask the agent to look.")
