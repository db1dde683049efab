"""Installs a game's packages and runs its scripts, with the package manager that it uses."""

from studio.runtimes.web.npm.install_plan import NpmInstallPlan, plan_install
from studio.runtimes.web.npm.installer import install
from studio.runtimes.web.npm.launcher import Launcher, script_command
from studio.runtimes.web.npm.manifest_backup import locks_of
from studio.runtimes.web.npm.readiness import packages_fingerprint, packages_ready

__all__ = [
    "Launcher",
    "NpmInstallPlan",
    "install",
    "locks_of",
    "packages_fingerprint",
    "packages_ready",
    "plan_install",
    "script_command",
]
