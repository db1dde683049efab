"""Plays wsl.exe: its own words are UTF-16, and --exec starts a real Linux with other paths.

In that Linux this machine's files are drive C:, mounted at /win/c, and are nowhere else.
"""

import json
import os
import sys
import time

FOLDER = os.path.dirname(sys.argv[0])
with open(f"{FOLDER}/state.json") as file:
    STATE = json.load(file)


def say(text, status, stream=sys.stdout):
    in_utf8 = os.environ.get("WSL_UTF8") == "1" and not STATE.get("is_old")
    stream.buffer.write(text.replace("\n", "\r\n").encode("utf-8" if in_utf8 else "utf-16-le"))
    stream.flush()
    if status is not None:
        sys.exit(status)


def run_linux(command, user):
    words = [STATE["bwrap"], "--unshare-user", "--uid", "0" if user == "root" else "1000"]
    words += ["--dev-bind", "/dev", "/dev", "--bind", "/proc", "/proc"]
    # As in a real distribution, /usr itself is not on a read-only disk.
    in_usr = [f"/usr/{name}" for name in os.listdir("/usr")]
    for top in (*in_usr, "/etc", "/opt", "/bin", "/sbin", "/lib", "/lib64"):
        if os.path.islink(top):
            words += ["--symlink", os.readlink(top), top]
        elif os.path.isdir(top):
            words += ["--ro-bind", top, top]
    words += ["--bind", "/", "/win/c", "--dir", "/tmp", "--dir", "/run/WSL", "--chdir", "/"]
    words += ["--bind", f"{STATE['linux']}/home", "/home", "--setenv", "HOME", "/home/tester"]
    words += ["--ro-bind", f"{FOLDER}/tools", "/usr/local/sbin", *STATE["mounts"]]
    os.execv(words[0], [*words, *command])


arguments = sys.argv[1:]
with open(f"{FOLDER}/calls", "a") as file:
    print(json.dumps({"arguments": arguments, "env": dict(os.environ)}), file=file)
if STATE["stub"]:  # As on a Windows 11 that has no WSL.
    is_half_there = STATE["stub"] == "switched on"
    advice = "Nutze 'wsl.exe --update'." if is_half_there else "WSL ist nicht installiert."
    say(f"{advice} https://aka.ms/wslinstall\n", None, sys.stderr)
    if arguments != ["--status"] or is_half_there:
        say("Press any key to install it. This prompt will time out in 60 seconds.\n", None)
        time.sleep(60)
    sys.exit(50)
if arguments == ["--status"] and STATE.get("is_slow"):
    time.sleep(60)
if arguments == ["--status"] or arguments[0] == "--terminate":
    say("", 0)
if arguments == ["--list", "--verbose"]:
    say(*STATE["list"])
if STATE["start"]:
    say(STATE["start"], 255)
options, command = (
    arguments[: arguments.index("--exec")],
    arguments[arguments.index("--exec") + 1 :],
)
if options[:2] != ["--distribution", STATE["name"]]:
    say("There is no distribution.\nError code: Wsl/Service/WSL_E_DISTRO_NOT_FOUND\n", 255)
say("wsl: A localhost proxy configuration was detected.\n", None, sys.stderr)
run_linux(command, options[options.index("--user") + 1] if "--user" in options else STATE["user"])
