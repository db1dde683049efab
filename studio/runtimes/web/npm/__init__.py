"""Installs a game's packages and runs its scripts, with the package manager that it uses."""

from studio.games.packages.installing import install
from studio.games.packages.launching import Launcher, script_command
from studio.games.packages.originals import locks_of
from studio.games.packages.output import SitesBlocked
from studio.games.packages.planning import InstallPlan, plan_install
from studio.games.packages.readiness import packages_fingerprint, packages_ready
from studio.games.packages.registries import is_allowed

__all__ = [
    "InstallPlan",
    "Launcher",
    "SitesBlocked",
    "install",
    "is_allowed",
    "locks_of",
    "packages_fingerprint",
    "packages_ready",
    "plan_install",
    "script_command",
]
