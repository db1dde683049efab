"""Turns what an ACP agent says went wrong into something that the creator can act on."""

import re

from studio.base.errors import StudioError
from studio.base.jsonrpc import RpcError
from studio.engines.external import failures
from studio.engines.external.acp.messages import AUTH_REQUIRED
from studio.engines.external.interface import AgentConfig

# The protocol has no code for these. JSON-RPC's -32000 also stands for any fault of a server.
_NO_QUOTA = re.compile(
    r"quota|(usage|spending|monthly|weekly) limit|usage exceeded|credit balance|out of credits"
    r"|insufficient.(balance|credit|funds)|no payment method",
    re.IGNORECASE,
)
_RESETS = re.compile(
    r"(usage|weekly|monthly|daily|rate).limit|usage exceeded|will reset|too many requests",
    re.IGNORECASE,
)
_SIGNED_OUT = re.compile(
    r"unauthori[sz]ed|authenticat|(invalid|incorrect|missing).(x.)?api.key|not (logged|signed) in",
    re.IGNORECASE,
)


def failure_of(error: RpcError, title: str, config: AgentConfig) -> StudioError:
    data = error.data if isinstance(error.data, dict) else {"message": error.data}
    parts = (error.message, data.get("details") or data.get("message"))
    text = " ".join(": ".join(each for each in parts if isinstance(each, str) and each).split())
    for endpoint in filter(None, (config.gateway, config.tools)):
        text = text.replace(endpoint.token, "…")
    if _NO_QUOTA.search(text):
        failure = failures.out_of_quota(title, text)
    elif error.code == AUTH_REQUIRED or (config.gateway is None and _SIGNED_OUT.search(text)):
        return failures.signed_out(title, text)
    else:
        failure = failures.failed(title, text)
    return failure.until(0) if _RESETS.search(text) else failure
