"""Points a package manager in the sandbox at the user's registries."""

import re
from pathlib import Path

from studio.npm.registries import Registries
from studio.sandbox.host.guest_paths import path_inside, path_outside

TIME_LIMIT = 30 * 60  # A large game's packages over a slow line.


def registry_environment(settings: Registries) -> tuple[dict[str, str], list[Path]]:
    """Return the variables that npm, pnpm and Yarn 1 read, and the files that those name."""
    options = {
        **settings.options,
        "registry": settings.main,
        "fetch-retries": "1",  # By default a blocked site is tried for over a minute.
        "fetch-retry-mintimeout": "500",
        "fetch-retry-maxtimeout": "2000",
        # npm 12 refuses these, even a mirror's own tarballs. Here the sandbox decides on each host.
        "allow-git": "all",
        "allow-remote": "all",
    }
    certificates = [path_outside(options["cafile"])] if "cafile" in options else []
    if certificates and not certificates[0].is_file():
        del options["cafile"], certificates[0]
    elif certificates:
        options["cafile"] = path_inside(certificates[0])
    env = {f"npm_config_{name.replace('-', '_')}": value for name, value in options.items()}
    if certificates:
        env["NODE_EXTRA_CA_CERTS"] = options["cafile"]
    if any(re.match(r"(localhost|127\.0\.0\.1|\[?::1\]?)(:|$)", host) for host in settings.hosts):
        env["NO_PROXY"] = env["no_proxy"] = ""  # The user's localhost lies beyond the proxy.
    return env, certificates


def with_scopes(settings: Registries, argv: list[str]) -> list[str]:
    """Prefix a command with the scopes' registries, whose variables only `env` can set."""
    pairs = [f"npm_config_{scope}:registry={url}" for scope, url in settings.scoped.items()]
    return ["env", *pairs, *argv] if pairs else argv
