"""The part of every profile that is the same: what sh, Node, npm, git and Python need to start.

Left out on purpose, as each would act for the process outside its sandbox: Launch Services and
Apple Events (start programs), the Keychain, the pasteboard, preferences (`profile` opens one
domain to Codex), mDNSResponder (a name look-up carries data out) and trustd (fetches addresses that
a certificate names).
"""

_SYSCTLS = (
    *("kern.argmax", "kern.bootargs", "kern.boottime", "kern.hostname", "kern.ngroups"),
    *("kern.maxfiles", "kern.maxfilesperproc", "kern.maxproc", "kern.secure_kernel"),
    *("kern.osproductversion", "kern.osrelease", "kern.ostype", "kern.osvariant_status"),
    *("kern.osversion", "kern.version", "kern.usrstack64", "kern.tcsm_available"),
    *("kern.tcsm_enable", "security.mac.lockdown_mode_state", "vm.loadavg"),
    *("kern.hv_vmm_present", "sysctl.proc_cputype", "sysctl.proc_translated"),
)
# Vite lists the network interfaces as it starts, and libuv asks about a child by its id.
_SYSCTL_FAMILIES = ("hw.", "machdep.", "net.routetable.", "kern.proc.pid.", "kern.proc.pgrp.")

_SERVICES = (
    "com.apple.system.opendirectoryd.libinfo",  # The user's name and groups.
    "com.apple.system.opendirectoryd.membership",
    "com.apple.FSEvents",  # A dev server's file watching.
    "com.apple.PowerManagement.control",
)


def _each(kind: str, values: tuple[str, ...]) -> str:
    return "".join(f'\n  ({kind} "{value}")' for value in values)


ESSENTIALS = f"""\
(version 1)
(deny default)

; The default does not cover these. The two fcntl commands write through a read-only descriptor.
(deny process-info* file-link)
(deny system-fcntl (fcntl-command 80 110))
(deny mach-lookup (xpc-service-name-prefix ""))

; Processes
(allow process-fork)
(allow signal (target self) (target same-sandbox))
(allow process-info* (target self) (target same-sandbox))
(allow ipc-posix-sem ipc-sysv-sem)
(allow sysctl-read{_each("sysctl-name", _SYSCTLS)}{_each("sysctl-name-prefix", _SYSCTL_FAMILIES)})
(allow sysctl-write (sysctl-name "kern.tcsm_enable"))
(allow mach-lookup{_each("global-name", _SERVICES)})
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow system-socket (socket-domain AF_UNIX))

; Finding the way to a file. The loader gives up if it cannot read the root.
(allow file-map-executable file-test-existence)
(allow file-read* (literal "/"))
(allow file-read-metadata (vnode-type DIRECTORY){_each("literal", ("/etc", "/tmp", "/var"))}
  (subpath "/dev"))

; Devices, and terminals that were made inside
(allow file-read* (literal "/dev/random") (literal "/dev/urandom") (literal "/dev/autofs_nowait"))
(allow file-read* file-write-data file-ioctl (subpath "/dev/fd")\
{_each("literal", ("/dev/null", "/dev/zero", "/dev/tty", "/dev/dtracehelper"))})
(allow pseudo-tty)
(allow file-read* file-write* file-ioctl (literal "/dev/ptmx")
  (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow file-ioctl (regex #"^/dev/ttys[0-9]+$"))
"""
