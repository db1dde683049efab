"""What stays the same for every run of one sandbox: the system, the secrets, the toolchains."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ..environment import CA_VARIABLES, passed_on
from ..errors import Refused
from ..host.interpreter import own_code
from ..host.locations import APP_NAME, copies_folder, locations, tools_folder
from .paths import Disk, Resolved, StrPath, absolute, inside, inside_any, parent
from .rules import PathRules, path_list
from .secret_paths import Row, Secret, SecretMap, known_secrets, linked_from
from .toolchains import Toolchains

_SYSTEM = (
    *("/usr", "/etc", "/opt", "/bin", "/sbin", "/lib", "/lib32", "/lib64"),
    *("/nix/store", "/gnu/store", "/snap"),
)
_AGENT_HOMES = "agents"
_PASSED_IN = "private data"


class SystemLayout(NamedTuple):
    """How one platform arranges its files."""

    system: tuple[str, ...]
    """What every run may read."""
    secrets: tuple[Row, ...] = ()
    """Beyond those of all platforms."""
    disk: Callable[[], Disk] = Disk


def linux_layout() -> SystemLayout:
    return SystemLayout(_SYSTEM)


class BasePolicy:
    def __init__(
        self,
        rules: PathRules,
        *,
        secret_paths: Iterable[StrPath],
        games_root: StrPath | None,
        other_games: Iterable[StrPath],
        scratch_dir: StrPath | None,
        own_home: StrPath | None,
        path: str,
        layout: SystemLayout | None = None,
    ) -> None:
        layout = layout or linux_layout()
        self.disk = layout.disk
        disk = self.disk()
        self.homes = tuple(dict.fromkeys(disk.resolve(home).real for home in _home_folders()))
        self.games_root = None if games_root is None else disk.resolve(absolute(games_root)).real
        if self.games_root:
            self.refuse_home(self.games_root, "the games folder")
        for root in rules.writable:
            self.refuse_home(disk.resolve(root).real, "a game or a writable folder")
        self.other_games = tuple(disk.resolve(absolute(game)).real for game in other_games)
        games = {*self.other_games, *filter(None, [self.games_root])}
        self.hidden = {*(home for home in self.homes if home != "/"), *games}
        self.own_code = [disk.resolve(path) for path in own_code()]
        self.system = [each for each in map(disk.resolve, layout.system) if each.kind != "missing"]

        self._secrets = known_secrets(self.homes, os.environ, layout.secrets)
        self._secrets += list(linked_from(self._secrets, disk))
        self._secrets += [
            Secret(each, _PASSED_IN, "studio", True) for each in path_list(secret_paths)
        ]
        self._secret_map = SecretMap(self._secrets, self.disk())
        self.scratch = None if scratch_dir is None else self._scratch(absolute(scratch_dir), disk)
        self.own_home = None if own_home is None else self._own_home(absolute(own_home), disk)

        writable = [*rules.writable, *(each.real for each in (self.scratch, self.own_home) if each)]
        self.untrusted = games | {disk.resolve(root).real for root in writable}
        system = {found.real for found in self.system}
        toolchains = Toolchains(
            path,
            os.environ,
            disk=disk,
            homes=self.homes,
            is_system=lambda each: inside_any(each, system) and not inside_any(each, self.hidden),
            is_untrusted=lambda each: inside_any(each, self.untrusted),
        )
        self.variables = passed_on(os.environ) | toolchains.variables
        self.variables["PATH"] = ":".join(each for each in path.split(":") if each.startswith("/"))
        for name in CA_VARIABLES:
            if self.variables.get(name, "").startswith("/"):
                toolchains.open(self.variables[name])
        # In WSL, the studio's folder on Windows is among the secrets that were passed in.
        on_windows = [each.path for each in self._secrets if each.reason == _PASSED_IN]
        tools = [f"{each}/data/tools" for each in on_windows if each.endswith(f"/{APP_NAME}")]
        self.own_tools = {disk.resolve(each).real for each in (tools_folder(), *tools)}
        copies = [f"{each}/Cache/copies" for each in on_windows if each.endswith(f"/{APP_NAME}")]
        self.own_copies = {disk.resolve(each).real for each in (copies_folder(), *copies)}
        self.own_saves = disk.resolve(f"{locations().data}/saves").real
        self.toolchains = list(toolchains.readable.values())

    def secret_map(self) -> SecretMap:
        """Return where the secrets lie, looking again if the disk has changed."""
        if not self._secret_map.disk.is_current():
            self._secret_map = SecretMap(self._secrets, self.disk())
        return self._secret_map

    def refuse_home(self, real: str, role: str) -> None:
        if real == "/" or any(inside(home, real) for home in self.homes):
            raise Refused(
                f"{real} cannot be {role}: it holds your whole home folder. "
                "Choose a folder that holds only games."
            )

    def _secrets_around(self, real: str) -> list[tuple[str, Secret]]:
        found = self._secret_map.found
        return [(each.real, secret) for each, secret in found if inside(real, each.real)]

    def _scratch(self, path: str, disk: Disk) -> Resolved:
        found = disk.resolve(path)
        self.refuse_home(found.real, "the scratch folder")
        for real, secret in self._secrets_around(found.real):
            below = set(found.real[len(real) :].split("/"))
            if secret.owner != "studio" or real == found.real or below & {_AGENT_HOMES, "sandbox"}:
                raise Refused(f"{path} cannot be the scratch folder: it holds {secret.reason}.")
        return found

    def _own_home(self, path: str, disk: Disk) -> Resolved:
        found = disk.resolve(path)
        around = self._secrets_around(found.real)
        kept_by_studio = parent(found.real).endswith(f"/{_AGENT_HOMES}")
        fitting = [
            (secret.owner == "agent" and secret.is_folder and real == found.real)
            or (secret.owner == "studio" and real != found.real and kept_by_studio)
            for real, secret in around
        ]
        if not fitting or not all(fitting):
            raise Refused(
                f"{path} is not an agent's home. own_home takes a coding agent's sign-in folder, "
                f"or a folder directly under '{_AGENT_HOMES}' in a secret path."
            )
        self.refuse_home(found.real, "an agent's home")
        return found


def _home_folders() -> Iterator[str]:
    """Yield HOME and the account's real home, which holds secrets even if HOME was moved."""
    import pwd  # Windows has none, and reads the layouts above.

    yield os.path.abspath(os.path.expanduser("~"))
    try:
        account = pwd.getpwuid(os.getuid()).pw_dir
    except KeyError:
        return
    if account.startswith("/") and os.path.isdir(account):
        yield account
