"""The harness process: JSON-RPC 2.0 on standard input and output, for one turn."""

import itertools
import json
import sys
from typing import Any

from .loop import AgentLoop

_ids = itertools.count(1)


def main() -> None:
    request = _receive()
    _send({"id": request["id"], "result": AgentLoop(_ask, **request["params"]).run()})


def _ask(method: str, params: dict[str, Any]) -> dict[str, Any]:
    _send({"id": next(_ids), "method": method, "params": params})
    result: dict[str, Any] = _receive()["result"]
    return result


def _send(message: dict[str, Any]) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def _receive() -> Any:
    line = sys.stdin.readline()
    if not line:
        sys.exit("The studio hung up.")
    return json.loads(line)
