"""A freshly made Debian, in which commands run as they would on a machine of its own."""

import shutil
import subprocess
from pathlib import Path

USER = "creator"
HOME = f"/home/{USER}"

# A chroot may make no user namespace, so bubblewrap needs the root to be pivoted to. The mounts
# and the processes are in namespaces of the command's own, and end with it.
_ENTER = """
set -e; root=$1; shift
mount --bind "$root" "$root"; cd "$root"
mount -t proc proc proc; mount --rbind /sys sys; mount --rbind /dev dev
mount -t tmpfs tmpfs dev/shm
pivot_root . mnt; umount -l /mnt; exec "$@"
"""
_PATH = "PATH=/usr/sbin:/usr/bin:/sbin:/bin"


class CleanRoot:
    def __init__(self, work: Path, suite: str) -> None:
        base, partial = work / suite, work / "partial"
        self.folder = work / "root"
        for stale in (self.folder, partial):
            if stale.exists():
                shutil.rmtree(stale)
        if not base.exists():
            private = ["unshare", "--mount"]
            subprocess.check_call([*private, "debootstrap", "--variant=minbase", suite, partial])
            partial.rename(base)
        subprocess.check_call(["cp", "-a", base, self.folder])
        for name in ("hosts", "resolv.conf"):
            shutil.copy(f"/etc/{name}", self.folder / "etc")
        self.as_root(f"useradd --create-home {USER}")
        self.home = self.folder / HOME[1:]

    def as_root(self, script: str) -> str:
        return _output(self._enter("DEBIAN_FRONTEND=noninteractive", "sh", "-ec", script))

    def apt(self, arguments: str) -> None:
        quickly = "-o DPkg::Options::=--force-unsafe-io"
        self.as_root(f"apt-get -qy --no-install-recommends {quickly} {arguments}")

    def as_user(self, script: str) -> str:
        return _output(self.user_command(script))

    def user_command(self, script: str, *variables: str) -> list[str]:
        become = ["setpriv", f"--reuid={USER}", f"--regid={USER}", "--clear-groups"]
        settings = [f"HOME={HOME}", f"USER={USER}", "LANG=C.UTF-8", *variables]
        return self._enter(*settings, *become, "sh", "-ec", f"cd; {script}")

    def _enter(self, *command: str) -> list[str]:
        unshare = ["unshare", "--mount", "--pid", "--fork", "--kill-child"]
        return [*unshare, "sh", "-c", _ENTER, "-", str(self.folder), "env", "-i", _PATH, *command]


def _output(command: list[str]) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, f"{command[-1]}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done.stdout.strip()
