"""A process that reads a picture, whose path is on stdin, and the JSON file beside it.

It prints both in Base64, a line each, and decodes neither. If it cannot, it prints nothing.
"""

import base64
import contextlib
import os
import sys

from .text_file import ToolError, read_bytes


def main() -> None:
    path = sys.stdin.read()
    with contextlib.suppress(ToolError, OSError, ValueError):
        for each in (path, f"{os.path.splitext(path)[0]}.json"):
            print(base64.b64encode(read_bytes(each)).decode())
