"""The variables that no profile may set or pass on. Names count in any letter case."""

import re

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,127}")
_MODEL_KEY = (
    r"(STUDIO|ANTHROPIC|CLAUDE|OPENAI|AZURE_OPENAI|CODEX|OPENCODE|OLLAMA|OPENROUTER|GEMINI|GROQ"
    r"|MISTRAL|DEEPSEEK|XAI|TOGETHER)_API_KEY"
    r"|ANTHROPIC_AUTH_TOKEN|CLAUDE_CODE_OAUTH_TOKEN|OPENAI_ADMIN_KEY|AWS_BEARER_TOKEN_BEDROCK"
)
_REFUSED = (
    (_MODEL_KEY, "is a model's key, and those never reach a command"),
    (r"SSH_AUTH_SOCK|SSH_AGENT_PID", "would lend out your SSH keys"),
    (r"(LD|DYLD)_.*|GCONV_PATH|BASH_ENV", "would load code into every program"),
    (
        r"PATH|HOME|TMPDIR|TMP|TEMP|XDG_CACHE_HOME|GIT_CONFIG_GLOBAL|(HTTPS?|ALL|NO)_PROXY"
        r"|NODE_USE_ENV_PROXY|NPM_CONFIG_(CACHE|UPDATE_NOTIFIER)",
        "is set by the sandbox itself",
    ),
)


def objection_to(name: str) -> str | None:
    """Say in a clause why a variable is refused, or return None.

    It never repeats a text that is no name, as that may be a pasted secret.
    """
    if not _NAME.fullmatch(name):
        return "a variable's name has only letters, digits and underscores, and no digit first"
    reasons = (reason for pattern, reason in _REFUSED if re.fullmatch(pattern, name, re.I))
    return next((f"{name} {reason}" for reason in reasons), None)


def holds_model_key(name: str) -> bool:
    return re.fullmatch(_MODEL_KEY, name, re.I) is not None
