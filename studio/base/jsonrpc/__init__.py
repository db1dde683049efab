"""JSON-RPC 2.0, for every place where the host speaks it. Does no I/O.

Its users are `studio rpc`, the harness's host, the drivers of Codex and ACP agents, and the MCP
client and server. Each owns its transport, and its limits on size and time.
"""

from studio.base.jsonrpc.encoding import decode_object, decode_strict, encode, encode_ascii
from studio.base.jsonrpc.errors import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    PARSE_ERROR,
    SERVER_ERROR,
    InvalidRequest,
    RpcError,
)
from studio.base.jsonrpc.messages import (
    RpcMessage,
    RpcNotification,
    RpcRequest,
    RpcResponse,
    error_response,
    notification,
    parse,
    parse_strict,
    parse_typed,
    request,
    response,
)
from studio.base.jsonrpc.pending import PendingRequests

__all__ = [
    "INTERNAL_ERROR",
    "INVALID_PARAMS",
    "INVALID_REQUEST",
    "METHOD_NOT_FOUND",
    "PARSE_ERROR",
    "SERVER_ERROR",
    "InvalidRequest",
    "PendingRequests",
    "RpcError",
    "RpcMessage",
    "RpcNotification",
    "RpcRequest",
    "RpcResponse",
    "decode_object",
    "decode_strict",
    "encode",
    "encode_ascii",
    "error_response",
    "notification",
    "parse",
    "parse_strict",
    "parse_typed",
    "request",
    "response",
]
