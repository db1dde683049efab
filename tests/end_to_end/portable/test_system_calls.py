"""No host-side file uses a call that macOS or Windows lacks, outside a test of `sys.platform`."""

import os
import re
import subprocess
import sys

from tests.support.paths import CHECKOUT

# What never runs on that system itself. On Windows the local enforcer's parts run inside WSL.
# `safe_dirs` and `search_path` choose by platform in a way mypy cannot follow.
ELSEWHERE = {
    "darwin": r"studio/sandbox/(linux/|windows/|protection/safe_dirs\.py)",
    "win32": r"studio/harness/|studio/runtimes/godot/live/framebuffer\.py"
    r"|studio/sandbox/(linux/|macos/|protection/|windows/guest/"
    r"|(policy/(base_policy|paths)|host/(guest_paths|search_path)|private_folders|disk_report)\.py)",
}
PLANTED = "import os, select\nos.O_NOFOLLOW\nselect.epoll\n"
# Only the standard library's stubs are read, which takes a fraction of a full check's time.
MYPY = [
    sys.executable,
    "-m",
    "mypy",
    "--config-file=",
    "--no-site-packages",
    "--follow-imports=skip",
]
LACKS = re.compile(
    r"""^(.+?:\d+): error: (?:Module|"(?:stat_result|socket|Popen))""" ".*attr-defined"
)


def test_the_host_side_calls_only_what_each_system_has(tmp_path):
    (tmp_path / "planted.py").write_text(PLANTED)
    files = [p.relative_to(CHECKOUT).as_posix() for p in CHECKOUT.glob("studio/**/*.py")]
    files += [p.relative_to(CHECKOUT).as_posix() for p in CHECKOUT.glob("packaging/*.py")]
    checks = {}
    for system, elsewhere in ELSEWHERE.items():
        listed = [name for name in files if not re.match(elsewhere, name) and _may_matter(name)]
        words = ["--platform", system, "--cache-dir", os.devnull, tmp_path / "planted.py", *listed]
        checks[system] = subprocess.Popen([*MYPY, *words], cwd=CHECKOUT, stdout=-1, text=True)
    found = {
        system: [line for line in check.communicate()[0].splitlines() if LACKS.match(line)]
        for system, check in checks.items()
    }
    assert [line for lines in found.values() for line in lines if "planted.py" not in line] == []
    assert {system: len(lines) for system, lines in found.items()} == {"darwin": 1, "win32": 2}


def _may_matter(name):
    modules = "os|signal|socket|select|time|errno|stat|fcntl|pwd|grp|resource|termios|tty|pty|mmap"
    return re.search(rf"(import|from) ({modules})\b|stat\(", (CHECKOUT / name).read_text("utf-8"))
