"""Where things are on a Mac, and how its disk spells them."""

import os
import unicodedata
from collections.abc import Callable

from ..policy.base_policy import SystemLayout
from ..policy.paths import Disk, Resolved, join
from ..policy.secret_paths import Row

SANDBOX_EXEC = "/usr/bin/sandbox-exec"

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/private/etc", "/private/var/db/timezone"),
    *("/opt", "/nix/store"),  # Homebrew and MacPorts; on Intel, Homebrew is in /usr/local.
    # Not all of /System: the whole data disk is mounted below it.
    *("/System/Library", "/System/iOSSupport", "/System/Cryptexes", "/Library/Apple"),
    *("/System/Volumes/Preboot/Cryptexes", "/private/var/db/dyld"),
    # /bin/sh, /usr/bin/git and /usr/bin/python3 look here for the programs that they stand for.
    *("/private/var/select", "/private/var/db/xcode_select_link", "/Library/Developer"),
    *("/Applications", "/Library/Preferences/com.apple.dt.Xcode.plist"),
    "/Library/Frameworks",  # Python's own installer.
)

_SUPPORT = "~/Library/Application Support"
_BROWSERS = ("Google", "Chromium", "BraveSoftware", "Microsoft Edge", "Vivaldi", "Arc")
_SECRETS: tuple[Row, ...] = (
    ("the keyring", "user", ("/Library/Keychains/", "/private/var/db/SystemKey")),
    (
        "a browser's passwords and cookies",
        "user",
        (
            *(f"{_SUPPORT}/{name}/" for name in (*_BROWSERS, "com.operasoftware.Opera")),
            "~/Library/HTTPStorages/",
            "~/Library/WebKit/",
            "~/Library/Thunderbird/",
        ),
    ),
    (
        "the private data of apps, such as Safari, Mail and password managers",
        "user",
        (
            "~/Library/Containers/",
            "~/Library/Group Containers/",
            "~/Library/Accounts/",
            "~/Library/Mail/",
            "~/Library/Messages/",
        ),
    ),
    ("package registry tokens", "user", ("~/Library/Preferences/pnpm/",)),
    (
        "shell history, which holds typed passwords",
        "user",
        ("~/.zsh_sessions/", "~/.bash_sessions/"),
    ),
    ("Claude's sign-in", "user", (f"{_SUPPORT}/Claude/",)),
    (
        "the system's passwords and keys, which root could read",
        "user",
        ("/private/etc/master.passwd", "/private/var/db/dslocal/"),
    ),
)

_GET_PATH, _PATH_BYTES = 50, 1024  # F_GETPATH and MAXPATHLEN
_O_EVTONLY = 0x8000  # O_EVTONLY, which does not fetch a file from iCloud.


def kernel_spelling(path: str) -> str:
    """Return the name under which Seatbelt knows a path that exists and holds no link."""
    import fcntl

    try:
        fd = os.open(path, _O_EVTONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            return os.fsdecode(fcntl.fcntl(fd, _GET_PATH, bytes(_PATH_BYTES)).partition(b"\0")[0])
        finally:
            os.close(fd)
    except OSError:
        return path


class MacDisk(Disk):
    """A Disk that also resolves case, Unicode form and firmlinks, so paths compare as strings."""

    def __init__(self, spelling: Callable[[str], str] = kernel_spelling) -> None:
        super().__init__()
        self._spelling = spelling

    def _step(self, base: Resolved, name: str, depth: int) -> Resolved:
        found = super()._step(base, name, depth)
        if found.kind == "missing" or found.real != join(base.real, name):
            return found
        spelt = self._spelling(found.real)
        # A file with several hard links may answer with another of its names.
        is_same = found.kind == "dir" or _folded(spelt) == _folded(found.real)
        return found._replace(real=spelt) if is_same else found


def _folded(path: str) -> str:
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", path).casefold())


MACOS = SystemLayout(_SYSTEM, _SECRETS, MacDisk)
