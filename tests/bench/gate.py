"""A verdict with its rules loaded from disk, beside `shlex.split` on the same command.

    .venv/bin/python -m tests.bench.gate

Exits 1 if a usual verdict takes 2 ms or more.
"""

import asyncio
import json
import os
import platform
import shlex
import sys
import tempfile
from pathlib import Path

from studio.base.config.rules import load_rules, rules_path
from studio.guard.gate import grammar, judge
from tests.bench.measuring import medians, timed
from tests.support.machine import put

AIM = 0.002
LINE = "const label = `Score: ${score}`; draw(label, 10, 20);\n"
USUAL = {
    "One program": "npm run build",
    "Git": "git add -A && git commit -m 'Add a boss' 2>&1",
    "A loop": 'cd src && for f in *.js; do node --check "$f" || echo "bad: $(basename $f)"; done',
    "Wrappers": "env CI=1 timeout 60 sh -c 'find . -name \"*.js\" | xargs wc -l &> sizes.txt'",
    "A 300-line here-document": f"cat > game.js <<'EOF'\n{LINE * 300}EOF",
}
EXTREME = {"60,000 commands": "a;" * 60_000, "5,000 nested substitutions": "$(" * 5000}


async def measure(folder, work, command):
    def verdict():
        grammar._count_commands.cache_clear()  # As for a command that was never seen.
        judge(command, load_rules("game", folder))

    rounds = 200 if work in USUAL else 3
    took = await medians(rounds, ours=timed(verdict), split=timed(lambda: shlex.split(command)))
    is_met = took["ours"] < AIM or work not in USUAL
    ours, split = (f"{took[name] * 1000:.2f} ms" for name in ("ours", "split"))
    print(f"| {work} | {ours}{'' if is_met else ', MISSED'} | {split} |")
    return is_met


async def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["STUDIO_HOME"] = folder
        for game_id in (None, "game"):
            rules = [rule for n in range(10) for rule in (f"Bash(tool{n} run:*)", f"Read(~/a{n})")]
            put(rules_path(game_id), f"deny = {json.dumps(rules)}")
        print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
        print("\n| Command | Verdict, with 40 rules | `shlex.split` |\n| --- | --- | --- |")
        return all([await measure(Path(folder), *each) for each in (USUAL | EXTREME).items()])


if __name__ == "__main__":
    sys.exit(0 if asyncio.run(main()) else 1)
