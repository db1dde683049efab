"""The standard error numbers, and the exception that carries one."""

from typing import Any, Self

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
SERVER_ERROR = -32000  # Each protocol gives it a meaning of its own.


class RpcError(Exception):
    """An error response: one that the other side sent, or one that a handler raises to send."""

    def __init__(self, code: int, message: str, data: object = None) -> None:
        super().__init__(message)
        self.code, self.message, self.data = code, message, data

    @classmethod
    def from_member(cls, error: object) -> Self:
        """Read a response's `error` member, whatever its shape. A missing code is 0."""
        fields: dict[str, Any] = error if isinstance(error, dict) else {"message": error}
        code = fields["code"] if isinstance(fields.get("code"), int) else 0
        return cls(code, str(fields.get("message", "")), fields.get("data"))


class InvalidRequest(RpcError):
    """A message that is not a request. `id` is its id, or None if that is unusable too."""

    def __init__(self, message: str, id_: object = None) -> None:
        super().__init__(INVALID_REQUEST, message)
        self.id = id_
