"""Answers the studio on stdin and stdout, until stdin ends; then ends every run."""

import asyncio
import contextlib
import os
import signal
from collections.abc import Callable
from typing import Any

from ...errors import Refused, SetupProblem
from ...host import recovery
from ...host.locations import APP_NAME
from ..link import GREETING, Link, Message
from . import toolchain
from .runs import Runs

_BLOCKING: dict[str, Callable[..., object]] = {
    "facts": toolchain.facts,
    "ask": toolchain.ask,
    "node_platform": toolchain.node_platform,
    "install_node": toolchain.install_node,
    "quarantined": lambda: [item._asdict() for item in recovery.quarantined()],
    "put_back": recovery.put_back,
    "discard": recovery.discard,
    "stop_runs": recovery.stop_runs,
}


def main() -> None:
    os.environ["STUDIO_HOME"] = os.path.expanduser(f"~/.local/share/{APP_NAME}/wsl")
    asyncio.run(_serve())
    os._exit(0)  # A thread may still be reading stdin.


async def _serve() -> None:
    loop = asyncio.get_running_loop()
    inbox: asyncio.Queue[Message | None] = asyncio.Queue()

    def post(message: Message | None) -> None:
        with contextlib.suppress(RuntimeError):
            loop.call_soon_threadsafe(inbox.put_nowait, message)

    for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, post, None)
    # Only the link has the pipes, so no child can read a frame or print into one.
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    os.write(sink.fileno(), GREETING)
    link = Link(source, sink, post, is_host=False)
    link.start()
    runs, tasks = Runs(link, lambda: post(None)), set()
    verbs = runs.verbs()
    while message := await inbox.get():
        task = asyncio.create_task(_answer(link, verbs, message))
        tasks.add(task)
        task.add_done_callback(tasks.discard)
    await runs.close()


async def _answer(link: Link, verbs: dict[str, Callable[..., Any]], message: Message) -> None:
    verb, arguments = message["verb"], message["arguments"]
    try:
        if verb in _BLOCKING:
            answer = await asyncio.to_thread(_BLOCKING[verb], **arguments)
        else:
            answer = await verbs[verb](**arguments)
        reply: Message = {"answer": answer}
    except SetupProblem as problem:
        reply = {"error": {"kind": "setup", "text": "", **vars(problem)}}
    except Exception as error:
        kind = "refused" if isinstance(error, Refused) else "failed"
        reply = {"error": {"kind": kind, "text": str(error) or repr(error)}}
    if "id" in message:
        link.send_message({"id": message["id"], **reply})
