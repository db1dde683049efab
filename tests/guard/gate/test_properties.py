"""Seeded, so every run tries the same commands.

Only `probe` is ever run: a stand-in that logs its words, on a PATH that holds little else.
"""

import random
import shlex
import shutil
import subprocess

import pytest

from studio.base.config.rules import Rule, Rules
from studio.guard.gate import judge, why_not_outside
from tests.support.machine import put

NO_PROBE = Rules(deny=(Rule("Bash", "probe hit:*", "Bash(probe hit:*)"),))
REAL = ["sh", "dash", "bash", "env", "xargs", "timeout", "nice", "nohup", "find", "cat", "stdbuf"]

PREFIXES = [
    *("env", "env -u A B=1", "timeout -k 1 9", "nice -n 1", "nohup", "stdbuf -oL", "xargs -n 1"),
]
AROUND = [
    *("true; @", "@\ntrue", "true && @", "false || @", "true | @", "( @\n)", "{ @\n}", "@\nwait"),
    *("if true; then @\nfi", "for a in 1; do @\ndone", "case a in (a) @\n;; esac", "# it's\n@"),
    *("echo $( @\n)", 'echo "$( @\n)"', "a=$( @\n)", ": ${u:-$( @\n)}", ': "$(( 1$( @\n) ))"'),
    *(': < "/dev/null$( @\n)"', "cat <<N\n$( @\n)\nN", "fN() { @\n}; fN", "cat <<'N'\n\"\nN\n@"),
]
AROUND_QUOTED = [
    *("sh -c @", "bash -ec @", "dash -c @ name", "eval @", "( trap @ EXIT )", "command eval @"),
    *("printf '%s\\n' @ | sh", "env A=1 sh -c @", "find . -maxdepth 0 -exec sh -c @ \\;"),
]
SCRAPS = [
    *["probe hit"] * 6,
    *[" ", "\n", ";"] * 3,
    *("'", '"', "`", "\\", "\\\n", "$", "$(", ")", "(", "${u:-", "}", "{ ", "#", "|", "&&", "||"),
    *("$'", "$((", "))", "[[ ", " ]]", "<<E", "<<'E'", "<<-E", "\nE\n", "\t", "echo ", "eval "),
    *("a=", ">a ", "&>a ", "{,}", "! ", "case a in a)", ";;", " esac", "sh", "sh -c ", "$[", "]"),
]


def disguised(chance, word):
    styles = ["{}", "{}", "'{}'", '"{}"', "\\{}", "{}\\\n", "{}''"]
    return "".join(chance.choice(styles).format(letter) for letter in word)


def nested(chance, command):
    prefixes = chance.sample(PREFIXES, chance.randrange(3))
    text = " ".join([*prefixes, *(disguised(chance, word) for word in command.split())])
    for level in range(chance.randrange(5)):
        way = chance.random()
        if way < 0.55:
            text = chance.choice(AROUND).replace("N", f"N{level}").replace("@", text)
        elif way < 0.85:
            text = chance.choice(AROUND_QUOTED).replace("@", shlex.quote(text))
        elif way < 0.93:
            text = f"sh <<'S{level}'\n{text}\nS{level}\ntrue"
        else:
            text = "echo `" + text.replace("\\", "\\\\").replace("`", "\\`") + "\n`"
    return text


def jumbled(chance):
    return "".join(chance.choices(SCRAPS, k=chance.randrange(2, 10)))


@pytest.fixture
def really_hits(tmp_path):
    """Whether dash or bash, given a command, runs `probe hit`."""
    put(tmp_path / "bin/probe", '#!/bin/sh\necho "$1" >> "$LOG"\n', 0o755)
    for name in REAL:
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    log = tmp_path / "log"

    def run(command):
        log.write_text("")
        for shell in (["dash"], ["bash", "--posix"]):
            subprocess.run(
                [*shell, "-c", command],
                cwd=tmp_path,
                env={"PATH": str(tmp_path / "bin"), "LOG": str(log)},
                input=b"",
                capture_output=True,
                timeout=20,
            )
        return "hit" in log.read_text().splitlines()

    return run


def test_a_verdict_is_the_same_under_any_nesting_of_wrappers_quotes_and_lists():
    chance = random.Random(7)
    table = {"sudo ls": "deny", "git reset --hard": "deny", "git merge a": "ask", "ls a": "allow"}
    for _ in range(250):
        for command, decision in table.items():
            text = nested(chance, command)
            found = judge(text, Rules())
            # Whether a pipe's text is known depends on the functions and loops around it.
            if not (decision == "allow" and "whatever it is fed" in found.reason):
                assert found.decision == decision, text


def test_the_gate_finds_in_nested_commands_what_real_shells_run(really_hits):
    chance = random.Random(11)
    for number in range(45):
        text = nested(chance, "probe hit" if number % 3 else "probe miss")
        assert really_hits(text) == bool(number % 3), text
        assert (judge(text, NO_PROBE).decision == "deny") == bool(number % 3), text


def test_no_jumble_that_the_gate_allows_runs_the_refused_program(really_hits):
    chance = random.Random(13)
    texts = [text for _ in range(2500) if "probe hit" in (text := jumbled(chance))]
    allowed = [text for text in texts if judge(text, NO_PROBE).decision == "allow"]
    assert len(allowed) > 150
    assert [text for text in allowed[:150] if really_hits(text)] == []
    assert any(really_hits(text) for text in texts)


def test_any_text_gets_an_answer():
    chance = random.Random(17)
    for _ in range(500):
        text = nested(chance, "git -c a=b log")
        cut = chance.randrange(len(text))
        text = text[:cut] + jumbled(chance) + text[cut + chance.randrange(9) :]
        verdict = judge(text, Rules())
        assert verdict.reason.encode()
        assert verdict.decision == "allow" or why_not_outside(text)
