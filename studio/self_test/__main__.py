"""The self-test's own process. It prints a line of JSON as each step starts, and as it ends."""

import asyncio
import os
import sys
import time
import traceback
from functools import partial
from pathlib import Path

import msgspec

from studio.base.errors import StudioError
from studio.core import Studio
from studio.sandbox import SandboxError
from studio.sandbox.host.locations import make_private_folder
from studio.self_test.report import STEPS, STOP_FILE, Status, StepResult
from studio.self_test.scripted_model import KEY
from studio.self_test.steps import NotTried, Steps

_STEP_SECONDS = 300
# A step is tried only if the one named here has passed.
_NEEDS = {"playtest": "turn", "rewind": "turn", "export": "turn", "sandbox": "", "browser": ""}


async def _run_steps(folder: Path) -> None:
    passed = {""}
    async with Studio(key=KEY, services=()) as studio:
        steps = Steps(studio, folder)
        for name in STEPS:
            if (needed := _NEEDS.get(name, "sandbox")) not in passed:
                _print(StepResult(name, "not_tried", f"It needs {STEPS[needed].lower()}."))
                continue
            _print(StepResult(name, "running"))
            began = time.monotonic()
            status, detail = await _run_step(steps, name)
            seconds = 0 if status == "not_tried" else round(time.monotonic() - began, 1)
            _print(StepResult(name, status, detail, seconds))
            if status == "passed":
                passed.add(name)


async def _run_step(steps: Steps, name: str) -> tuple[Status, str]:
    try:
        async with asyncio.timeout(_STEP_SECONDS):
            return "passed", await getattr(steps, name, partial(steps.agent, name))()
    except NotTried as reason:
        return "not_tried", str(reason)
    except TimeoutError:
        return "failed", f"It did not end within {_STEP_SECONDS} s."
    except (StudioError, SandboxError) as error:
        return "failed", str(error)
    except Exception:
        return "failed", traceback.format_exc(limit=-6)


def _print(result: StepResult) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(result) + b"\n")
    sys.stdout.buffer.flush()


async def _run_until_stopped(folder: Path) -> None:
    work = asyncio.create_task(_run_steps(folder))
    while not work.done() and not (folder / STOP_FILE).exists():
        await asyncio.wait([work], timeout=0.2)
    work.cancel()
    await asyncio.wait([work])
    if not work.cancelled():
        work.result()


def main() -> None:
    folder, tools = sys.argv[1:]
    os.environ.update(STUDIO_HOME=os.path.join(folder, "studio"), STUDIO_TOOLS_FOLDER=tools)
    # After a crash no sweep would find temporary folders: their notes go with the studio folder.
    os.environ["TMPDIR"] = make_private_folder(os.path.join(folder, "tmp"))
    asyncio.run(_run_until_stopped(Path(folder)))


if __name__ == "__main__":
    main()
