"""The `studio` command. It picks a front and loads only that one."""

import sys


def main() -> int:
    from studio.cli.arguments import parse_arguments

    arguments = parse_arguments(sys.argv[1:])
    if arguments.command in (None, "open"):
        from studio.ui.start import open_window

        return open_window(getattr(arguments, "folder", None))
    from studio.cli.dispatch import run_command

    return run_command(arguments)


if __name__ == "__main__":
    sys.exit(main())
