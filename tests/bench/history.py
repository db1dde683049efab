"""How much of a long chat's input a provider can take from its cache, and the largest request.

    .venv/bin/python -m tests.bench.history

Exits 1 if an aim is missed.
"""

import asyncio
import json
import os
import random
import sys
import tempfile
from pathlib import Path
from unittest import mock

from msgspec.structs import replace

from studio.base.records.conversation import Picture
from studio.engines.tools.pipeline import ToolPipeline
from studio.models import connect
from studio.models.apis.openai_responses import OpenAIResponses
from tests.support.prefixes import edits_in, repeated_share
from tests.support.servers.model_rules import tokens_in
from tests.support.servers.model_server import Call, Say, is_summarising
from tests.support.turns import choice_for, open_bench, read, write

TURNS = 30
CONTEXT_TOKENS = 200_000
SKETCH_BYTES, SCREENSHOT_BYTES = 480_000, 60_000
LEAST_SHARE, MOST_BYTES = 0.9, 8_000_000
APIS = {
    "Messages": "anthropic",
    "Responses": "openai",
    "Chat completions": "openai",
    "Ollama": "ollama",
}

_random = random.Random(0)
_run_tool = ToolPipeline.run


def picture(size):
    return Picture("image/png", b"\x89PNG\r\n\x1a\n" + _random.randbytes(size))


async def run_with_screenshots(pipeline, call, *arguments, **options):
    """Give a listing two pictures. It stands in for playing the game, which takes seconds."""
    outcome = await _run_tool(pipeline, call, *arguments, **options)
    pictures = tuple(picture(SCREENSHOT_BYTES) for _ in range(2 * (call.name == "list_files")))
    return outcome._replace(result=replace(outcome.result, pictures=pictures))


def steps_of(turn):
    calls = [write(f"level{turn}.txt", f"row {turn}: # . . # . o . #\n" * 80)]
    calls += [Call("list_files"), read(f"level{turn}.txt"), Call("list_files", {"path": "."})]
    calls += [Call("remember", {"new": f"Level {turn} is a cave."})] * (turn % 5 == 0)
    thought = "Let me think about this level. " * 10
    return [*(Say(calls=[call], thinking=thought) for call in calls), f"Level {turn} is there."]


async def chat_with(provider, folder):
    """Hold the chat, and return the agent's requests."""
    async with open_bench(folder) as bench:
        server, choice = bench.server, choice_for(bench.server, provider)
        server.describe_models(context_tokens=CONTEXT_TOKENS)
        choice = replace(choice, context_tokens=CONTEXT_TOKENS)
        for turn in range(TURNS):
            server.steps[:] = steps_of(turn)
            sketch = [picture(SKETCH_BYTES)]
            ending = await bench.chat.send(f"Add level {turn}, like this.", sketch, model=choice)
            assert (ending.status, server.steps, server.rejected) == ("completed", [], []), ending
        return [request for request in server.requests if not is_summarising(request)]


async def main():
    print("| API | Requests | Compactions | Prefix, in tokens | In bytes | Largest request |")
    print("| --- | --- | --- | --- | --- | --- |")
    all_met, usual = True, connect.dialect_for
    for api, provider in APIS.items():
        # The studio speaks Responses only to OpenAI's own address.
        dialect_for = (lambda *_: OpenAIResponses) if api == "Responses" else usual
        with (
            tempfile.TemporaryDirectory() as root,
            mock.patch.object(ToolPipeline, "run", run_with_screenshots),
            mock.patch.object(connect, "dialect_for", dialect_for),
        ):
            os.environ["STUDIO_HOME"] = f"{root}/studio"
            requests = await chat_with(provider, Path(root, "game"))
        shares = [repeated_share(requests, weigh) for weigh in (tokens_in, len)]
        largest = max(len(json.dumps(request)) for request in requests)
        met = min(shares) >= LEAST_SHARE and largest <= MOST_BYTES
        all_met &= met
        print(
            f"| {api} | {len(requests)} | {len(edits_in(requests))} | {shares[0]:.1%} "
            f"| {shares[1]:.1%} | {largest / 1e6:.1f} MB{'' if met else ', MISSED'} |",
            flush=True,
        )
    return all_met


if __name__ == "__main__":
    sys.exit(0 if asyncio.run(main()) else 1)
