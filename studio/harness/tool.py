"""A process that runs one file tool: a JSON request in, a JSON result out.

It checks no path. The sandbox that it runs in does. Its argument is the folder in which it finds
the library that decodes text.
"""

import json
import os
import signal
import sys
from collections.abc import Callable

from . import file_tools, new_files, search_tools
from .file_tools import FileToolContext, Result
from .text_file import ToolError

_TOOLS: dict[str, Callable[..., Result]] = {
    "list_files": search_tools.list_files,
    "search": search_tools.search,
    "read_file": file_tools.read_file,
    "write_file": file_tools.write_file,
    "edit_file": file_tools.edit_file,
    "add_files": new_files.add_files,
}


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # So that a half-saved file is removed.
    sys.path.extend(sys.argv[1:])
    request = json.load(sys.stdin)
    arguments = request["arguments"]
    try:
        result = _TOOLS[request["name"]](FileToolContext(**request["context"]), **arguments)
    except (ToolError, ValueError) as error:
        result = {"ok": False, "text": str(error)}
    except OSError as error:
        path = arguments.get("path") or error.filename or "."
        result = {"ok": False, "text": f"{error.strerror}: '{path}'"}
        # The sandbox reads this stream, and adds the reason if one of its rules is the cause.
        print(f"{error.strerror}: '{os.path.abspath(path)}'", file=sys.stderr)
    sys.stdout.buffer.write(json.dumps(result, ensure_ascii=False).encode(errors="replace"))
