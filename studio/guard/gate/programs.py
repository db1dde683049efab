"""The programs that are always refused."""

import re
from typing import NamedTuple

from studio.guard.gate.script import Finding
from studio.guard.gate.words import shown


class RefusedProgram(NamedTuple):
    names: str
    """A pattern for the whole name."""
    reason: str
    examples: tuple[str, ...]
    argument: str = ""
    """If given, the program is refused only with a word that matches this pattern."""


_PRIVILEGE = (
    "gains or changes privileges, which a game never needs. Work inside the game’s folder, and "
    "use install_packages for packages."
)
_DISK = "works on disks and file systems. Use ordinary files in the game’s folder."
_POWER = "stops or restarts the computer or its services. To stop a process of your own, use kill."

REFUSALS = (
    RefusedProgram(
        "sudo|sudoedit|sudo-rs|su|doas|pkexec|run0|runuser|runas|gosu|su-exec|setpriv|newgrp|"
        "chroot|nsenter|setcap|visudo|passwd|chpasswd|(user|group)(add|del|mod)|(add|del)user|"
        "insmod|rmmod|modprobe",
        _PRIVILEGE,
        ("sudo ls", "su -c ls", "pkexec ls", "chroot . ls"),
    ),
    RefusedProgram(
        r"mkfs(\..+)?|newfs(_.+)?|mke2fs|mkswap|mkdosfs|fsck([._].+)?|e2fsck|[cs]?fdisk|s?gdisk|"
        "g?parted|wipefs|blkdiscard|hdparm|u?mount|swapo(n|ff)|losetup|cryptsetup|diskutil|diskpart",
        _DISK,
        ("mkfs.ext4 disk.img", "fdisk -l", "mount a b", "diskutil list"),
    ),
    RefusedProgram(
        "dd|shred",
        _DISK,
        ("dd if=a.img of=/dev/sda", "shred /dev/disk0"),
        argument=r"(of=)?/+dev/+(?!(null|zero|stdout|stderr)$|fd/|shm/).+",
    ),
    RefusedProgram(
        "shutdown|reboot|halt|poweroff|init|telinit|kexec|systemctl|loginctl|launchctl|pmset",
        _POWER,
        ("shutdown -h now", "reboot", "systemctl suspend"),
    ),
)
_PATTERNS = [(re.compile(each.names), each) for each in REFUSALS]


def refusal(name: str, arguments: list[str]) -> Finding | None:
    for pattern, rule in _PATTERNS:
        if pattern.fullmatch(name) and (
            not rule.argument or any(re.fullmatch(rule.argument, word) for word in arguments)
        ):
            return Finding("deny", f"{shown(name)} {rule.reason}")
    return None
