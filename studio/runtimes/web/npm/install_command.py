"""The command line and environment of one install."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from studio.npm.environment import registry_environment, with_scopes
from studio.npm.registries import Registries, host_of, is_allowed
from studio.runtimes.web.npm.hosts import named_hosts, own_registries
from studio.runtimes.web.npm.install_plan import NpmInstallPlan
from studio.runtimes.web.npm.launcher import Launcher
from studio.runtimes.web.npm.manager_store import run_folder
from studio.runtimes.web.npm.requirements import Requirements
from studio.runtimes.web.project.workspaces import is_workspace
from studio.sandbox.host.guest_paths import path_inside

# Test and desktop tools fetch a whole browser from another site as they install. No game needs it.
_NO_SIDE_DOWNLOADS = {
    "PUPPETEER_SKIP_DOWNLOAD": "true",
    "PUPPETEER_SKIP_CHROMIUM_DOWNLOAD": "true",
    "PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD": "1",
    "CYPRESS_INSTALL_BINARY": "0",
    "ELECTRON_SKIP_BINARY_DOWNLOAD": "1",
}

# The sandbox makes the proxy's address for each run, and Yarn 2+ takes scopes only from a file.
_START_BERRY = """
printf %s "$PLAYPEN_YARNRC" > "$HOME/.yarnrc.yml"
[ -z "$HTTP_PROXY" ] || export YARN_HTTP_PROXY="$HTTP_PROXY" YARN_HTTPS_PROXY="$HTTP_PROXY"
exec "$@"
"""

# Yarn 1 and pnpm download from the addresses in a lock, whatever the registry is. This shows them
# the user's registry in place of a default one, while the file on disk keeps its own addresses.
_REDIRECT = r"""
const fs = require("fs"), path = require("path");
const { lock, hosts, registry } = JSON.parse(process.env.PLAYPEN_REDIRECT || "{}");
const address = /https?:\/\/([^\s\/"']+)\/([^\s"',}#]+)/g;
const originals = new Map();
const isLock = (file) => typeof file === "string" && path.resolve(file) === lock;
function redirect(data) {
  const text = String(data).replace(address, (whole, host, rest) => {
    if (!hosts.includes(host)) return whole;
    originals.set(registry + rest, whole);
    return registry + rest;
  });
  return typeof data === "string" ? text : Buffer.from(text);
}
const undo = (data) => String(data).replace(address, (whole) => originals.get(whole) || whole);
const { readFile, writeFile } = fs, promised = { ...fs.promises };
fs.readFile = (file, ...rest) => {
  if (!isLock(file)) return readFile(file, ...rest);
  const done = rest.pop();
  return readFile(file, ...rest, (error, data) => done(error, error ? data : redirect(data)));
};
fs.writeFile = (file, data, ...rest) => writeFile(file, isLock(file) ? undo(data) : data, ...rest);
fs.promises.readFile = (file, ...rest) =>
  isLock(file) ? promised.readFile(file, ...rest).then(redirect) : promised.readFile(file, ...rest);
fs.promises.writeFile = (file, data, ...rest) =>
  promised.writeFile(file, isLock(file) ? undo(data) : data, ...rest);
"""


def install_command(
    start: Launcher,
    requirements: Requirements,
    plan: NpmInstallPlan,
    allowed: Sequence[str],
    offline: bool,
) -> Launcher:
    """Build the command. A game's own registry is used only if its host is allowed. Blocks."""
    settings = _with_own_registries(plan.settings, requirements, allowed)
    env, readable = registry_environment(settings)
    env, readable = _NO_SIDE_DOWNLOADS | start.env | env, start.readable_roots + readable
    argv = [*start.argv, *_arguments(requirements, plan, offline)]
    if requirements.manager.family == "berry":
        env |= _berry_environment(settings, plan, offline)
        argv = ["sh", "-c", _START_BERRY, "sh", *argv]
    else:
        env["YARN_REGISTRY"] = settings.main
        if requirements.manager.family == "npm" and not _lists_allowed_scripts(requirements):
            # npm 12 would skip them all and still succeed. They run in the sandbox, as with npm 11.
            env["npm_config_dangerously_allow_all_scripts"] = "true"
        argv = with_scopes(settings, argv)
        hosts = [
            h
            for h in named_hosts(requirements)
            if settings.is_default(h) and h not in plan.registries
        ]
        if hosts:
            copy = run_folder(
                _REDIRECT, lambda folder: (folder / "redirect.cjs").write_text(_REDIRECT)
            )
            readable.append(copy)
            env["NODE_OPTIONS"] = (
                f"--require {json.dumps(path_inside(copy / 'redirect.cjs'), ensure_ascii=False)}"
            )
            lock = path_inside(start.cwd / requirements.lock_name)
            env["PLAYPEN_REDIRECT"] = json.dumps(
                {"lock": lock, "hosts": hosts, "registry": settings.main}
            )
    return Launcher(argv, start.cwd / requirements.member if plan.add else start.cwd, env, readable)


def _lists_allowed_scripts(requirements: Requirements) -> bool:
    """Tell whether the game itself says which packages may run their install scripts."""
    manifest = requirements.manifests.get("")
    in_npmrc = re.search(r"(?m)^\s*allow-scripts\b", requirements.text(".npmrc"))
    return bool(in_npmrc or (manifest and "allowScripts" in manifest.fields))


def _with_own_registries(
    settings: Registries, requirements: Requirements, allowed: Sequence[str]
) -> Registries:
    chosen = {"": settings.main, **settings.scoped}
    for scope, address in own_registries(requirements).items():
        host = host_of(address) or ""
        if host in settings.hosts or is_allowed(host, allowed):
            if not settings.is_default(host):
                chosen[scope] = address
        elif settings.is_default(host):
            chosen.setdefault(scope, settings.main)
    return replace(settings, main=chosen.pop(""), scoped=chosen)


def _arguments(requirements: Requirements, plan: NpmInstallPlan, offline: bool) -> list[str]:
    family, kept = requirements.manager.family, plan.lock == "kept"
    words = ["add" if plan.add else "install"]
    if plan.add and plan.dev:
        words.append("-D")
    if family == "berry":
        return [*words, *plan.add]
    at_top_of_workspace = (
        plan.add and not requirements.member and is_workspace(requirements.files, requirements.top)
    )
    if family == "npm":
        words[0] = "ci" if kept else "install"
        words += ["--include=dev", "--loglevel=http", "--no-progress"]
        words += ["--package-lock"] * (plan.lock == "updated")  # Even if .npmrc turns locks off.
    elif family == "yarn":
        words += ["--non-interactive", "--no-progress", "--production=false"]
        words += ["--frozen-lockfile"] * kept + ["-W"] * bool(at_top_of_workspace)
    else:
        words += ["--reporter=append-only", "--config.confirmModulesPurge=false"]
        words += ["-w"] * bool(at_top_of_workspace)
        words += [] if plan.add else ["--frozen-lockfile" if kept else "--no-frozen-lockfile"]
    return [*words, *["--offline"] * offline, *plan.add]


def _berry_environment(settings: Registries, plan: NpmInstallPlan, offline: bool) -> dict[str, str]:
    scopes = {scope[1:]: {"npmRegistryServer": url} for scope, url in settings.scoped.items()}
    every = (settings.main, *settings.scoped.values())
    plain = [urlsplit(url).hostname or "" for url in every if url.startswith("http:")]
    plain += [host.partition(":")[0] for host in plan.other_hosts]  # The sandbox decides on these.
    env = {
        "PLAYPEN_YARNRC": json.dumps({"npmScopes": scopes} if scopes else {}),
        "YARN_NPM_REGISTRY_SERVER": settings.main.rstrip("/"),
        "YARN_ENABLE_IMMUTABLE_INSTALLS": str(plan.lock == "kept").lower(),
        "YARN_ENABLE_NETWORK": str(not offline).lower(),
        "YARN_ENABLE_INLINE_BUILDS": "true",
        "YARN_HTTP_RETRY": "1",
    }
    if plain:
        env["YARN_UNSAFE_HTTP_WHITELIST"] = ",".join(plain)
    if settings.options.get("strict-ssl") == "false":
        env["YARN_ENABLE_STRICT_SSL"] = "false"
    return env
