"""How a package manager is started in the sandbox."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from studio.base.errors import StudioError
from studio.files.game_files import join
from studio.runtimes.web.npm.manager_store import ENTRIES, manager_copy
from studio.runtimes.web.npm.requirements import Requirements, read_requirements
from studio.runtimes.web.project import Project
from studio.runtimes.web.project.yaml_values import yaml_value
from studio.sandbox.host.guest_paths import CACHE, is_on_a_windows_drive, path_inside, search_path

_QUIET = {"NO_COLOR": "1", "npm_config_audit": "false", "npm_config_fund": "false"}
_SETTINGS = {
    "yarn": {
        "YARN_IGNORE_PATH": "1",
        "YARN_CACHE_FOLDER": f"{CACHE}/yarn",
        "YARN_PREFIX": f"{CACHE}/yarn-global",
        "YARN_DISABLE_SELF_UPDATE_CHECK": "true",
        "YARN_IGNORE_ENGINES": "true",  # As npm and pnpm do.
        "SKIP_YARN_COREPACK_CHECK": "1",
    },
    "berry": {"YARN_ENABLE_TELEMETRY": "0", "YARN_GLOBAL_FOLDER": f"{CACHE}/berry"},
    "pnpm": {
        "npm_config_store_dir": f"{CACHE}/pnpm-store",
        "npm_config_manage_package_manager_versions": "false",
        "npm_config_package_manager_strict": "false",
        "npm_config_verify_deps_before_run": "false",
    },
}
_WITHOUT_PNP = {
    "YARN_NODE_LINKER": "node-modules",
    "YARN_ENABLE_GLOBAL_CACHE": "true",
    "YARN_INSTALL_STATE_PATH": "node_modules/.yarn-install-state.gz",
}


class Launcher(NamedTuple):
    """A command, with what the sandbox needs to run it."""

    argv: list[str]
    cwd: Path
    env: dict[str, str]
    readable_roots: list[Path]


def script_command(folder: Path, project: Project, script: str, *arguments: str) -> Launcher:
    """Build the command that runs a game's script offline. Blocks, to read and copy files."""
    if script.startswith("-"):
        raise StudioError(
            f"The script “{script[:80]}” cannot be run, as its name begins with a dash.",
            "Ask the agent to rename it.",
            code="bad_manifest",
        )
    requirements = read_requirements(folder, project)
    launcher = _run_script(requirements, project, script, arguments)
    webpack = requirements.text("node_modules/webpack/package.json")
    if re.search(r'"version":\s*"[1-4]\.', webpack):  # It hashes with MD4, which Node 17 dropped.
        launcher.env["NODE_OPTIONS"] = "--openssl-legacy-provider"
    return launcher


def _run_script(
    requirements: Requirements, project: Project, script: str, arguments: Sequence[str]
) -> Launcher:
    start = manager_command(requirements)
    manager, cwd = requirements.manager, requirements.files.top / project.root
    if start is None:
        return Launcher(["npm", "run", script, "--", *arguments], cwd, dict(_QUIET), [])
    if (
        manager.family == "berry"
        and not requirements.keeps_pnp
        and not _is_linked_by_berry(requirements)
    ):
        return start._replace(argv=["npm", "run", script, "--", *arguments], cwd=cwd)
    words = {"npm": ["run", script, "--"], "yarn": ["--offline", "run", script]}
    run = words.get(manager.family, ["run", script])
    return start._replace(argv=[*start.argv, *run, *arguments], cwd=cwd)


def manager_command(requirements: Requirements) -> Launcher | None:
    """Build the manager's command with no arguments yet. Return None if it must be fetched."""
    manager, cwd = requirements.manager, requirements.files.top / requirements.top
    if manager.family == "npm":
        return Launcher(["npm"], cwd, dict(_QUIET), [])
    copy = manager_copy(requirements)
    if copy is None:
        return None
    env = {**_QUIET, **_SETTINGS[manager.family], "PATH": search_path([copy / "bin"])}
    if manager.family == "pnpm" and is_on_a_windows_drive(cwd):
        env["npm_config_node_linker"] = "hoisted"  # Windows cannot follow the links of WSL's.
    if manager.family == "berry":
        own = yaml_value(requirements.text(".yarnrc.yml"), "yarnPath")
        if not (own and requirements.files.has(join(requirements.top, own))):
            env["YARN_IGNORE_PATH"] = "1"
        if not requirements.keeps_pnp:
            env |= _WITHOUT_PNP
            env["YARN_INSTALL_STATE_PATH"] = path_inside(cwd / env["YARN_INSTALL_STATE_PATH"])
    entry = path_inside(copy / "package" / ENTRIES[manager.command])
    return Launcher(["node", entry], cwd, env, [copy])


def _is_linked_by_berry(requirements: Requirements) -> bool:
    return requirements.files.has(join(requirements.top, "node_modules/.yarn-state.yml"))
