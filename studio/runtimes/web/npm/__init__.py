"""Installs a game's packages and runs its scripts, with the package manager that it uses."""

from studio.runtimes.web.npm.install_plan import InstallPlan, plan_install
from studio.runtimes.web.npm.installer import install
from studio.runtimes.web.npm.launcher import Launcher, script_command
from studio.runtimes.web.npm.manifest_backup import locks_of
from studio.runtimes.web.npm.output import SitesBlocked
from studio.runtimes.web.npm.readiness import packages_fingerprint, packages_ready
from studio.runtimes.web.npm.registries import is_allowed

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
