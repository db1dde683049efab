"""Lets an agent use the creator's model without holding the creator's key.

- The agent's commands can read its token, so every request is taken to be hostile.
- A request goes to the chosen server, on a path from a table, for the chosen model.
- The provider is asked to fetch and to run nothing, as that would get round the sandbox.
- The key goes out in one header, and does not come back.
"""

from studio.engines.gateway.lifecycle import serve_gateway

__all__ = ["serve_gateway"]
