"""The `studio` command. It picks a front and loads only that one."""

import gc
import io
import os
import sys


def main() -> int:
    for number in range(3):  # A closed stream's number would go to the next file that is opened.
        try:
            os.fstat(number)
        except OSError:
            os.open(os.devnull, os.O_RDWR)
    if sys.platform == "win32":  # A pipe would get the system's code page, and lose characters.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8")
    # Loading modules makes many objects and no garbage; collecting less often starts us sooner.
    gc.set_threshold(20_000)
    from studio.cli.arguments import parse_arguments

    arguments = parse_arguments(sys.argv[1:])
    if arguments.command in (None, "open"):
        from studio.ui.shell.start import open_window

        return open_window(getattr(arguments, "folder", None))
    if arguments.command == "rpc":
        from studio.cli.terminal import on_stop_signal
        from studio.rpc.server import serve_stdio

        return serve_stdio(arguments, on_stop_signal)
    from studio.cli.dispatch import run_command

    status = run_command(arguments)
    gc.freeze()  # Spares a last collection over everything, just before the process ends.
    return status


if __name__ == "__main__":
    sys.exit(main())
