"""The user's own denies. They hold for every process of a game, from the next one on."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from studio.sandbox import Overlay
from studio.sandbox.host.network import Pattern, Target, split_authority


class Restrictions(NamedTuple):
    deny_read: tuple[str, ...] = ()
    deny_write: tuple[str, ...] = ()
    denied_domains: tuple[str, ...] = ()
    ask_read: tuple[str, ...] = ()
    """Denied too, but for a run that the creator has let through; as is `ask_write`."""
    ask_write: tuple[str, ...] = ()

    def plus(self, other: "Restrictions") -> "Restrictions":
        return Restrictions(*(a + b for a, b in zip(self, other, strict=True)))

    def denies_site(self, site: str) -> bool:
        return covers(self.denied_domains, site)

    def freezes(self, folder: Path) -> bool:
        """Say whether a rule makes the whole folder read-only."""
        unwritten = (*self.deny_write, *self.ask_write)
        return any(folder.is_relative_to(os.path.realpath(each)) for each in unwritten)

    def hides(self, path: Path) -> bool:
        """Say whether a rule denies reading a path, in any letter case, as a disk may ignore it."""
        real, hidden = Path(os.path.realpath(path).casefold()), (*self.deny_read, *self.ask_read)
        return any(real.is_relative_to(os.path.realpath(each).casefold()) for each in hidden)

    def hidden_in(self, folder: Path) -> list[Path]:
        """List the paths in a folder that may not be read, relative to it."""
        hidden = (Path(os.path.realpath(each)) for each in (*self.deny_read, *self.ask_read))
        return [each.relative_to(folder) for each in hidden if each.is_relative_to(folder)]


EVERY_SITE = "*"


def targets_of(site: str) -> list[Target]:
    """Expand a site to hosts with ports. One with no port stands for ports 80 and 443."""
    host, port = split_authority(site)
    return [Target(host, each) for each in ([port] if port else [80, 443])]


def covers(patterns: tuple[str, ...], site: str) -> bool:
    """Say whether any of the patterns matches a site."""
    targets = targets_of(site)
    return EVERY_SITE in patterns or any(
        Pattern.parse(each).matches(target) for each in patterns for target in targets
    )


@dataclass(frozen=True, kw_only=True)
class ApprovedOverlay(Overlay):
    """An overlay that also lifts the ask rules that the creator has approved."""

    asked: frozenset[tuple[str, str]] = frozenset()
    """The kinds and paths of the ask rules that the creator has opened for this run."""
