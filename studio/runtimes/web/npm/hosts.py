"""The hosts that a game's own files would have a package manager visit."""

import re
from collections.abc import Iterator, Mapping

from studio.npm.registries import host_of, registry_address
from studio.runtimes.web.npm.lock_files import Lock
from studio.runtimes.web.npm.requirements import Requirements
from studio.runtimes.web.project.workspaces import PNPM_FILE
from studio.runtimes.web.project.yaml_values import yaml_values

_SPEC_FIELDS = (
    *("dependencies", "devDependencies", "optionalDependencies", "peerDependencies"),
    *("overrides", "resolutions"),
)
_FORGES = {
    "github": "github.com",
    "gist": "gist.github.com",
    "gitlab": "gitlab.com",
    "bitbucket": "bitbucket.org",
}
_DOWNLOADS_OF = {"github.com": "codeload.github.com", "gist.github.com": "codeload.github.com"}

_ADDRESS = re.compile(r"\b(https?|git|ssh)://([^\s/\"'#,}]{1,400})")
_SCP_LIKE = re.compile(r"(?:^|[\s\"'@])git@([\w.-]{1,253}):")
_SHORTHAND = re.compile(r"(?:^|@)(github|gist|gitlab|bitbucket):")
_OWNER_AND_NAME = re.compile(r"[\w-][\w.-]*/[\w.-]+(#.*)?")
_SOURCE_KEYS = {("resolution",), ("tarball",), ("repo",)}
_YARN_1_SOURCE = re.compile(r"(?m)^ +resolved (.*)")
_REGISTRY_LINE = re.compile(
    r"""(?m)^[ \t]*["']?(?:--)?((?:@[\w.~-]+:)?registry)["']?[ \t=]+(\S+)"""
)


def named_hosts(requirements: Requirements) -> list[str]:
    """List the hosts that packages come from, without those of links that only describe one."""
    specs = [
        spec
        for manifest in requirements.manifests.values()
        for fields in (manifest.fields, manifest.fields.get("pnpm"))
        if isinstance(fields, Mapping)
        for name in _SPEC_FIELDS
        for spec in _texts(fields.get(name))
    ]
    specs += _sources(requirements.lock) if requirements.lock else []
    specs += own_registries(requirements).values()
    specs += (value for keys, value in yaml_values(requirements.text(PNPM_FILE)) if keys[1:])
    specs += re.findall(
        r"(?mi)^[\w-]*(?:mirror|binary[\w-]{0,40}) *= *(\S+)", requirements.text(".npmrc")
    )
    found = dict.fromkeys(host for spec in dict.fromkeys(specs) for host in _hosts_in(spec))
    return list(found | dict.fromkeys(_DOWNLOADS_OF[h] for h in found if h in _DOWNLOADS_OF))


def own_registries(requirements: Requirements) -> dict[str, str]:
    """Return the registries that the game chooses, by scope; "" is for all other packages."""
    lines = _REGISTRY_LINE.findall(f"{requirements.text('.npmrc')}\n{requirements.text('.yarnrc')}")
    found = {key.removesuffix("registry").rstrip(":"): value for key, value in lines}
    for keys, value in yaml_values(requirements.text(".yarnrc.yml")):
        match keys:
            case ["npmRegistryServer"]:
                found[""] = value
            case ["npmScopes", scope, "npmRegistryServer"]:
                found[f"@{scope}"] = value
    addresses = {scope: registry_address(value.strip("\"'")) for scope, value in found.items()}
    return {scope: address for scope, address in addresses.items() if address}


def _sources(lock: Lock) -> list[str]:
    if lock.is_yaml:
        return [value for keys, value in yaml_values(lock.text) if keys[-1:] in _SOURCE_KEYS]
    if lock.owner == "yarn":
        return _YARN_1_SOURCE.findall(lock.text)
    return re.findall(r'"(?:resolved|version)"\s*:\s*"([^":/]*[:/][^"]*)"', lock.text)


def _texts(value: object, depth: int = 0) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict) and depth < 10:
        for each in value.values():
            yield from _texts(each, depth + 1)


def _hosts_in(spec: str) -> Iterator[str]:
    spec = spec[:2000].replace("%3A", ":").replace("%2F", "/")
    # In git's addresses a colon may stand before the path, where a port would be.
    found = [f"{kind}://{re.sub(r':[^0-9@][^@]*$', '', at)}" for kind, at in _ADDRESS.findall(spec)]
    found += [f"ssh://{host}" for host in _SCP_LIKE.findall(spec)]
    yield from filter(None, map(host_of, found))
    yield from (_FORGES[name] for name in _SHORTHAND.findall(spec))
    if _OWNER_AND_NAME.fullmatch(spec) and not spec.endswith((".tgz", ".tar.gz")):
        yield _FORGES["github"]
