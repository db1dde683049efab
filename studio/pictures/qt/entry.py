"""The picture worker's start. Its arguments are the folders of the libraries.

A line of stdin is a module's name, a space and a job as JSON. A line of stdout is a `Reply`.
"""

import importlib
import os
import sys
import typing


def main() -> None:
    sys.path.extend(sys.argv[1:])
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    answers = os.fdopen(os.dup(1), "wb")
    for stream in (1, 2):  # Nobody reads what Qt prints, and a full pipe would stop the work.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    import msgspec
    from PySide6.QtGui import QGuiApplication

    from studio.pictures.qt.images import BadPicture

    _application = QGuiApplication(["pictures"])
    for line in sys.stdin.buffer:
        module, _, job = line.partition(b" ")
        reply: dict[str, object]
        try:
            run = importlib.import_module(f"{__package__}.{module.decode()}").run
            kind = typing.get_type_hints(run)["job"]
            reply = {"answer": run(msgspec.json.decode(job, type=kind))}
        except Exception as error:
            unexpected = f"Something unexpected went wrong ({type(error).__name__})."
            reply = {"problem": str(error) if isinstance(error, BadPicture) else unexpected}
        answers.write(msgspec.json.encode(reply) + b"\n")
        answers.flush()
    os._exit(0)
