"""Translates a Launch into bubblewrap's arguments. Does no I/O.

Invariants:
- The root is an empty tmpfs. Only what the policy opens is mounted on it.
- The root and the masks end up read-only, so a write outside fails instead of vanishing.
- /dev, and the mask over a secret folder in /etc, are the run's own tmpfs and count as its memory.
  There only the mode, which the run can change, refuses a write.
- Every writable folder above a protected path is a mount point, and so cannot be renamed.
- A source that a sandboxed process could swap for a link is passed as a checked descriptor.

Bubblewrap reads the whole mount table for each bind and each remount, which is most of a run's
start. So there are few of them, and the private folders, whose lines in it are long, come last.
"""

import functools
import itertools
from collections.abc import Callable, Mapping, Sequence, Set
from typing import NamedTuple

from .. import launch
from ..errors import Refused
from ..launch import Launch
from ..policy.file_policy import Access, FilePolicy
from ..policy.paths import inside, inside_any, parent, upwards
from .launcher import Argument

MAX_MOUNTS = 900  # Each can need a descriptor, of the 1024 that a process usually has.

_ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-ipc"),
    *("--cap-drop", "ALL", "--new-session", "--die-with-parent"),
)


class BubblewrapPlan(NamedTuple):
    options: list[Argument]
    """Passed by descriptor, as they hold the environment."""
    command: list[str]
    guarded: list[str]
    """Paths whose replacement on the host would undo a deny."""
    in_memory: tuple[str, ...]
    """The folders inside whose files take up memory."""

    def running(self, argv: Sequence[str], env: Mapping[str, str]) -> "BubblewrapPlan":
        """Return this plan with a command, and with more variables."""
        variables = [word for name, value in env.items() for word in ("--setenv", name, value)]
        return self._replace(options=[*self.options, *variables], command=list(argv))

    def packed(self) -> "BubblewrapPlan":
        """Join neighbouring words with NUL, as bubblewrap reads them. Fewer are quicker to pass."""
        options: list[Argument] = []
        for are_words, group in itertools.groupby(self.options, lambda each: type(each) is str):
            found = list(group)
            options += ["\0".join(map(str, found))] if are_words else found
        return self._replace(options=options)


def tmp_anchors(policy: FilePolicy) -> set[str]:
    """List the entries of /tmp below which something of the host's /tmp is shown."""
    shown = (*policy.readable, *policy.writable, *policy.links)
    return {"/".join(path.split("/")[:3]) for path in shown if inside(path, launch.TMP)}


def plan(
    run: Launch, *, seccomp: bytes, bind_by_fd: bool, fixed_anchors: Set[str], as_root: bool
) -> BubblewrapPlan:
    """Build bubblewrap's arguments for a run. Raises Refused if it needs too many mounts.

    `fixed_anchors` are the folders in /tmp that every run of this sandbox mounts over.
    """
    policy = run.policy
    options: list[Argument] = [*_ISOLATION, "--seccomp", seccomp, "--proc", "/proc"]
    if as_root:  # The kernel's settings in /proc/sys ask only for user 0, not for a capability.
        options += ["--remount-ro", "/proc"]
    options += ["--dev", "/dev", "--chmod", "0555", "/dev"]
    if run.offline:
        options.append("--unshare-net")
    access_to = functools.cache(policy.access)
    mounts = _mounts(policy, access_to)
    if len(mounts) > MAX_MOUNTS:
        raise Refused(
            f"These rules need {len(mounts)} mounts and the limit is {MAX_MOUNTS}. "
            "Open fewer games at once."
        )
    masks = []
    in_memory: tuple[str, ...] = ("/dev",)
    private = dict(run.private)
    shared_tmp = private.pop(launch.TMP)
    if not policy.access(launch.TMP):
        # A mount point in the shared /tmp is safe only if no live run can turn it into a link.
        anchors = tmp_anchors(policy) | fixed_anchors
        if not anchors:  # Nothing is mounted in it, so it can come last.
            private[launch.TMP] = shared_tmp
        elif anchors == fixed_anchors:
            options += ["--bind", shared_tmp, launch.TMP]
        else:
            options += ["--tmpfs", launch.TMP]
            in_memory += (launch.TMP,)
        masks = sorted(anchors - mounts.keys() - policy.links.keys())
        for anchor in masks:
            options += ["--tmpfs", anchor]
    options += ["--file", run.git_config.encode(errors="replace"), launch.GIT_CONFIG]

    guarded = []
    for path, access in mounts.items():
        if access is Access.READ and path in run.placeholders and policy.kinds[path] == "dir":
            options += ["--tmpfs", path]  # It needs no descriptor, so bubblewrap can start early.
            masks.append(path)
        elif access is not Access.NONE:
            flag = "--bind" if access is Access.WRITE else "--ro-bind"
            swappable = bind_by_fd and inside_any(parent(path), policy.writable)
            options += [f"{flag}-fd", ("open", path), path] if swappable else [flag, path, path]
        elif policy.kinds[path] == "dir":
            options += ["--perms", "0755" if path in policy.hidden else "0111", "--tmpfs", path]
            if path in policy.secrets and inside(path, "/etc"):
                in_memory += (path,)
            else:
                masks.append(path)
        else:
            options += ["--ro-bind", "/dev/null", path]  # Mounted nodev, so opening it is denied.
        if access < access_to(parent(path)):
            guarded.append(path)
    guarded += [
        path
        for path, kind in policy.kinds.items()
        if kind == "missing" and (path in policy.secrets or path in policy.deny_read)
        if inside_any(path, policy.readable)
    ]
    for link, text in policy.links.items():
        if policy.judge(link) == (Access.NONE, None):
            options += ["--symlink", text, link]
    for path in masks:
        options += ["--remount-ro", path]
    for inner, outer in private.items():
        options += ["--bind", outer, inner]
    options += ["--remount-ro", "/"]
    options += ["--chdir", run.cwd]
    return BubblewrapPlan(options, [], guarded, in_memory).running(run.argv, run.env)


def _mounts(policy: FilePolicy, access_to: Callable[[str], Access]) -> dict[str, Access]:
    """List each path whose access differs from its folder's, parents first."""
    mounts = {}
    for path, kind in policy.kinds.items():
        if kind == "missing":
            continue
        access, around = access_to(path), access_to(parent(path))
        if access is not around:
            mounts[path] = access
        if access < around is Access.WRITE:
            for above in upwards(parent(path)):
                if access_to(above) is Access.WRITE:
                    mounts[above] = Access.WRITE
    return dict(sorted(mounts.items()))
