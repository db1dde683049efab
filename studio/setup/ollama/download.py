"""Has Ollama download a model. Ollama keeps what has arrived, so asking again resumes."""

import asyncio
import contextlib
import json
import re
import time
from collections.abc import Callable

import msgspec

from studio.base.error_codes import ErrorCode
from studio.base.errors import StudioError
from studio.models.errors import quote
from studio.models.threads import on_own_loop, post
from studio.models.transport import RequestRefused, importing
from studio.setup.ollama.api import client_for, status_of
from studio.setup.ollama.catalogue import in_gb
from studio.setup.ollama.program import DOWNLOAD_PAGE
from studio.setup.problems import Progress, ReportProgress

PAUSES = (1.0, 3.0, 8.0)  # Before each retry. They start over once more has arrived.
STALL_SECONDS = 90.0  # Ollama repeats its figures while nothing arrives, and retries for a minute.
CHECK_SECONDS = 30 * 60.0  # It says nothing while it hashes the files, on however slow a disk.
REPORT_SECONDS = 0.25  # It reports every 60 ms.

# Ollama's words for what no retry mends, as (pattern, code, message, next step).
_FINAL: tuple[tuple[str, ErrorCode, str, str], ...] = (
    (
        r"(^|manifest: )412:|newer version of ollama",
        "ollama_too_old",
        "This Ollama is too old for {model}.",
        f"Update it from {DOWNLOAD_PAGE}, and try again.",
    ),
    (
        r"no space left|not enough space|disk quota",
        "disk_full",
        "The disk filled up while {model} was downloading.",
        "Free some space and try again. The download carries on where it stopped.",
    ),
    (
        r"manifest: file does not exist|invalid model name",
        "unknown_model",
        "Ollama’s library has no model named {model}.",
        "Connect another model.",
    ),
    (
        r"permission denied|access is denied|read-only file system",
        "download_failed",
        "Ollama was not allowed to save {model}. It said: “{words}”",
        "Check Ollama’s models folder, and try again.",
    ),
)


class _Line(msgspec.Struct):
    status: str = ""
    digest: str = ""
    total: int = 0
    completed: int = 0
    error: str = ""


class _Interrupted(Exception):
    """A failure after which another attempt may get further."""

    def __init__(self, reason: str, advice: str = "Check your internet connection") -> None:
        super().__init__(reason)
        self.advice = advice


class _Meter:
    """Adds up the layers, which Ollama names only as it reaches each."""

    def __init__(self, model: str, expected: int, report: ReportProgress) -> None:
        self._model, self._expected, self._report = model, expected, report
        self._layers: dict[str, _Line] = {}
        self._reported_at = -REPORT_SECONDS

    @property
    def arrived(self) -> int:
        return sum(layer.completed for layer in self._layers.values())

    def note(self, line: _Line) -> None:
        self._layers[line.digest] = line
        total = max(self._expected, sum(layer.total for layer in self._layers.values()))
        if total > 0 and time.monotonic() - self._reported_at >= REPORT_SECONDS:
            self._reported_at = time.monotonic()
            done = min(max(self.arrived, 0), total)
            text = f"Downloading {self._model}: {in_gb(done)} of {in_gb(total)} GB"
            self._report(Progress(text, done / total))


async def download(base_url: str, model: str, report: ReportProgress, *, expected: int = 0) -> None:
    """Download `model`, and confirm that it can call tools. `expected` is its size, if known."""
    loop, listening = asyncio.get_running_loop(), True

    def relay(progress: Progress) -> None:
        post(loop, lambda: report(progress) if listening else None)

    report(Progress(f"Asking Ollama for {model}…"))
    try:
        await on_own_loop(lambda: _download_with_retries(base_url, model, expected, relay))
    finally:
        listening = False
    status = await status_of(base_url, model)
    if status == "no_tools":
        raise StudioError(
            f"{model} was downloaded, but Ollama says that it cannot call tools.",
            "Update Ollama, or connect another model.",
            code="no_tools",
        )
    if status != "ready":
        raise StudioError(
            f"The download ended, but Ollama did not confirm that {model} can call tools.",
            "Try again, or update Ollama.",
            code="download_failed",
        )
    report(Progress(f"{model} is ready", 1.0))


async def _download_with_retries(
    base_url: str, model: str, expected: int, report: ReportProgress
) -> None:
    """Repeat the download until it succeeds, or the retries bring nothing more."""
    meter, furthest, retries = _Meter(model, expected, report), 0, 0
    while True:
        try:
            return await _attempt(base_url, model, meter, report)
        except _Interrupted as interruption:
            if meter.arrived > furthest:
                furthest, retries = meter.arrived, 0
            if retries == len(PAUSES):
                kept = " The download carries on where it stopped." if furthest else ""
                raise StudioError(
                    f"{model} could not be downloaded. {interruption}",
                    f"{interruption.advice} and try again.{kept}",
                    code="download_failed",
                ) from None
        report(Progress("The download was interrupted. Trying again…"))
        await asyncio.sleep(PAUSES[retries])
        retries += 1


async def _attempt(base_url: str, model: str, meter: _Meter, report: ReportProgress) -> None:
    with importing:
        import httpx

    now = asyncio.get_running_loop().time
    try:
        async with (
            client_for(base_url) as client,
            asyncio.timeout(STALL_SECONDS) as timer,
            client.stream("POST", "/api/pull", json={"model": model}) as response,
        ):
            follow = _line_handler(
                model, meter, report, lambda wait: timer.reschedule(now() + wait)
            )
            async for text in response.aiter_lines():
                if text.strip() and follow(msgspec.json.decode(text, type=_Line)):
                    return
    except RequestRefused as refused:
        raise _refusal(refused, model) from None
    except TimeoutError:
        raise _Interrupted("Nothing more arrived.") from None
    except msgspec.DecodeError:
        raise _Interrupted("Ollama’s answer could not be read.", "Restart Ollama") from None
    except httpx.HTTPError:
        pass
    raise _Interrupted("Ollama stopped answering.", "Check that Ollama is running")


def _line_handler(
    model: str, meter: _Meter, report: ReportProgress, allow: Callable[[float], None]
) -> Callable[[_Line], bool]:
    """Make a function that takes each line of one attempt, and returns True for the last."""
    seen: dict[str, int] = {}

    def follow(line: _Line) -> bool:
        if line.error:
            raise _failure(line.error, model)
        if line.digest:
            if seen.get(line.digest) != line.completed:
                seen[line.digest] = line.completed
                allow(STALL_SECONDS)
            meter.note(line)
        elif line.status.startswith("verifying"):
            allow(CHECK_SECONDS)
            report(Progress(f"Checking {model}…"))
        return line.status == "success"

    return follow


def _refusal(refused: RequestRefused, model: str) -> Exception:
    words = str(refused.body)
    with contextlib.suppress(ValueError, LookupError, TypeError):
        words = str(json.loads(words)["error"])
    failure = _failure(f"{refused.status}: {words}", model)
    if isinstance(failure, _Interrupted) and (refused.status or 0) < 500:
        return StudioError(
            f"Ollama refused to download {model}. {failure}",
            "Check that this address is Ollama’s, or connect another model.",
            code="download_failed",
        )
    return failure


def _failure(words: str, model: str) -> Exception:
    said = quote(words, None)
    for pattern, code, message, next_step in _FINAL:
        if re.search(pattern, words, re.IGNORECASE):
            return StudioError(message.format(model=model, words=said), next_step, code=code)
    return _Interrupted(f"Ollama said: “{said}”")
