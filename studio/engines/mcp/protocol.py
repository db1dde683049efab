"""What the studio's MCP server and client share.

The `mcp` library (2.4) is not used. Importing it takes over a second of CPU time, which the first
message would wait for. Its stdio client starts the server itself, outside the sandbox, and limits
no line; its types refuse a whole list of tools for one bad entry; and it needs a second web server.
"""

from studio import __version__

VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
"""The versions that open with `initialize`, newest first. A later peer falls back to these."""

STUDIO = {"name": "playpen-studio", "version": __version__}
