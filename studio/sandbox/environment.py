"""The one place where a child's environment is made."""

import re
from collections.abc import Mapping

from .errors import Refused

CA_VARIABLES = (
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "PIP_CERT",
    "NIX_SSL_CERT_FILE",
)
# ALL_PROXY is HTTP too: several Python clients fail at start-up on seeing a SOCKS address.
PROXY_VARIABLES = (
    "HTTP_PROXY",
    "http_proxy",
    "HTTPS_PROXY",
    "https_proxy",
    "ALL_PROXY",
    "all_proxy",
)
_PASSED_ON = {"LANG", "LANGUAGE", "TERM", "COLORTERM", "NO_COLOR", "TZ", *CA_VARIABLES}

# These load code into every program, name a shell start-up file, or lend out the user's SSH keys.
_NEVER = re.compile(r"(LD|DYLD)_.*|SSH_AUTH_SOCK|SSH_AGENT_PID|GCONV_PATH|BASH_ENV")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")

MAX_STRING_BYTES = 128 * 1024 - 1  # The kernel's limit for one argument or variable.


def without_model_keys(environ: Mapping[str, str]) -> dict[str, str]:
    """Drop the model keys, for the studio's own commands, which need the other settings."""
    withheld = ("STUDIO_", "ANTHROPIC_", "OPENAI_", "OPENROUTER_")
    return {name: value for name, value in environ.items() if not name.startswith(withheld)}


def passed_on(host: Mapping[str, str]) -> dict[str, str]:
    """Pick the host's variables that are harmless and that programs need."""
    return {k: v for k, v in host.items() if k in _PASSED_ON or k.startswith("LC_")}


def build_environment(
    *,
    allowed: Mapping[str, str],
    home: str,
    scratch: str,
    cache: str,
    git_config: str,
    proxy_url: str | None,
    extra: Mapping[str, str],
    replace: bool,
) -> dict[str, str]:
    """Combine the allow-list (unless `replace`), the sandbox's own variables, then `extra`."""
    for name, value in extra.items():
        _check(name, value)
    env = {} if replace else dict(allowed)
    env.update(
        HOME=home,
        TMPDIR=scratch,
        TMP=scratch,
        TEMP=scratch,
        XDG_CACHE_HOME=cache,
        npm_config_cache=f"{cache}/npm",
        npm_config_update_notifier="false",
        GIT_CONFIG_GLOBAL=git_config,
    )
    if proxy_url:
        env.update(dict.fromkeys(PROXY_VARIABLES, proxy_url))
        env["NO_PROXY"] = env["no_proxy"] = "localhost,127.0.0.1,::1"
        env["NODE_USE_ENV_PROXY"] = "1"
    env.update(extra)
    return env


def _check(name: str, value: str) -> None:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise Refused(f"{name!r} is not a variable name: use letters, digits and underscores.")
    if _NEVER.fullmatch(name):
        raise Refused(f"{name} never passes into the sandbox. Leave it out.")
    if not isinstance(value, str) or "\0" in value:
        raise Refused(f"The value of {name} must be text without a NUL character.")
    if len(f"{name}={value}".encode(errors="replace")) > MAX_STRING_BYTES:
        raise Refused(f"The value of {name} is longer than 128 KiB. Pass it in a file.")
