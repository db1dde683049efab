"""A small program in Claude Code's place, as no test can have a real account.

It signs in with any pasted code that has a "#". In a turn it says "Built.", unless its token file
says "expired" or "spent".
"""

import json

from studio.engines.external.catalogue import entry_of, home_of
from studio.engines.external.programs import installed_folder
from tests.support.machine import put

PAGE = "https://claude.ai/oauth/authorize?state=1"
PROGRAM = r"""#!/bin/sh
token="$CLAUDE_SECURESTORAGE_CONFIG_DIR/token"
case "$1 $2" in
  "--version ") echo VERSION ;;
  "auth status") [ -s "$token" ] ;;
  "auth logout") ;;
  "auth login")
    printf 'Visit:\nPAGE\nPaste code here if prompted > '
    while read -r code; do
      case "$code" in *#*) echo "$code" > "$token"; exit ;; esac
      echo "Not the full code: $code"
    done ;;
  *)
    read -r start; read -r prompt
    said='{"type": "assistant", "message": {"content": [{"type": "text", "text": "Built."}]}}'
    read -r state < "$token"
    case "$state" in
      expired) echo '{"type": "assistant", "error": "authentication_failed"}' ;;
      spent) echo '{"type": "assistant", "error": "billing_error"}' ;;
      *) echo "$said"; echo '{"type": "result", "subtype": "success"}'; exit ;;
    esac
    echo '{"type": "result", "is_error": true, "result": "Back at noon"}' ;;
esac
""".replace("PAGE", PAGE)


def publish(registry, program=PROGRAM, **manifest):
    entry = entry_of("claude")
    files = {"claude": program.replace("VERSION", entry.tested)}
    registry.add(entry.package, entry.tested, files, bin={"claude": "claude"}, **manifest)


def put_installed(version=None):
    entry = entry_of("claude")
    folder = installed_folder("claude") / "node_modules" / entry.package
    manifest = {"name": entry.package, "version": version or entry.tested}
    put(folder / "package.json", json.dumps(manifest | {"bin": {"claude": "claude"}}))
    put(folder / "claude", PROGRAM, 0o755)


def token_file():
    return home_of("claude") / "token"
