from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.runtimes.web.dev_server.compile_errors import CompileError
from studio.runtimes.web.dev_server.page_address import PageAddress, announced_in
from studio.runtimes.web.script_output import MAX_LINE, ScriptOutput

PRINTED = "\x1b[2J\x1b[32m  ➜  Local:\x1b[0m é\r\n\n3:04:05 PM [vite] /games/a/src/x.ts\n"


def output_of(*pieces):
    output = ScriptOutput([Path("/games/a")], lambda _: None)
    for piece in pieces:
        output.feed("stdout", piece)
    return output


@given(st.integers(0, len(PRINTED)))
def test_lines_are_plain_wherever_the_stream_is_split(at):
    assert list(output_of(PRINTED[:at], PRINTED[at:]).kept) == ["  ➜  Local: é", "[vite] src/x.ts"]


def test_an_endless_line_is_cut():
    assert list(output_of(*["x" * 10_000] * 100, "\n").kept) == ["x" * MAX_LINE]


def test_what_is_relevant_is_the_error_without_a_tools_frames_or_the_managers_noise():
    printed = "> a@1 dev\nError: no such plugin\n    at load (node_modules/a.js:1:2)\nnpm error 1\n"
    assert output_of(printed).relevant() == "Error: no such plugin"


def test_only_local_addresses_count_as_announced():
    line = "http://[::1]:8080/my%20game/, http://localhost:1234. http://example.com:80/"
    assert announced_in(line) == [PageAddress(8080, "my game/"), PageAddress(1234)]


@pytest.mark.parametrize(
    ("printed", "stands"),
    [
        (["bundles a → b...", "[!] RollupError: x", "a.js (1:2)"], True),
        (["[!] RollupError: x", "bundles a → b...", "created b in 9ms"], False),
        (["[watch] build started", "✘ [ERROR] x", "[watch] build finished"], True),
        (["✘ [ERROR] x"], False),
        (["ERROR in ./a.js", "webpack 5 compiled with 1 error"], True),
        (["ERROR in ./a.js", "webpack 5 compiled successfully"], False),
    ],
)
def test_a_watchers_error_stands_until_it_tries_again(printed, stands):
    error = CompileError()
    for line in printed:
        error.hear(line)
    assert bool(error.text) is stands
