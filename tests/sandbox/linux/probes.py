"""Asks a sandbox what it can do. Each answer proves that the command ran."""

import subprocess

from studio.sandbox import Overlay


async def output(box, command, **how):
    result = await box.run(command, **how)
    assert result.exit_code == 0, result
    return result.stdout.strip()


async def can(box, script, *arguments, **overlay):
    command = [
        "sh",
        "-c",
        f"if ( {script}\n) >&2; then echo yes; else echo no; fi",
        "sh",
        *arguments,
    ]
    return {"yes": True, "no": False}[await output(box, command, overlay=Overlay(**overlay))]


async def can_read(box, path, **overlay):
    return await can(box, 'test -n "$(cat "$1")"', path, **overlay)


async def can_write(box, path, **overlay):
    return await can(box, 'mkdir -p "$(dirname "$1")" && echo x >> "$1"', path, **overlay)


async def can_fetch(box, url, **overlay):
    return await can(box, 'test "$(curl -s "$1")" = hello', url, **overlay)


class Shell:
    """A long-lived run that is given one command at a time."""

    def __init__(self, child):
        self.child = child

    @classmethod
    async def start(cls, box, **overlay):
        shell = cls(await box.spawn(["sh"], overlay=Overlay(**overlay)))
        assert await shell.can("true")
        return shell

    async def can(self, script):
        self.child.stdin.write(f"( {script}\n) >/dev/null 2>&1; echo $?\n".encode())
        return int(await self.child.stdout.readline()) == 0

    async def end(self):
        self.child.stdin.close()
        return await self.child.wait()


def on_host(folder, script):
    done = subprocess.run(["sh", "-ec", script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def reported(result, kind):
    return [violation.target for violation in result.violations if violation.kind == kind]
