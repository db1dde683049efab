import json
from pathlib import Path

import pytest

from studio.base.errors import StudioError
from studio.workspace.checks.files import MAX_CHECKS, MAX_FILE_BYTES, read_checks
from tests.support.machine import put, studio_command

SHOP = """export const title = "Thé costs twelve";
export default async (play) => {
  await play.picture("shop");
  play.expect((await play.text()) === "8", "8 are left");
};"""


@pytest.fixture
def game(home):
    folder = put(home / "Games" / "game" / "index.html", "<p>8</p>").parent
    put(folder / "checks" / "tea.check.js", SHOP)
    return folder


def test_the_command_prints_each_check_and_its_status_says_whether_all_passed(game):
    put(game / "checks" / "cake.check.js", SHOP.replace('"8"', '"9"'))
    put(game / "checks" / "long.check.js", SHOP + " " * MAX_FILE_BYTES)
    put(game / "checks" / "notes.js", "This is no check.")
    ran = studio_command("check", game, "--json")
    report = json.loads(ran.stdout)
    assert (ran.returncode, report["ok"]) == (1, False)
    assert [
        tuple(check[name] for name in ("name", "title", "ok", "message", "file", "line"))
        for check in report["checks"]
    ] == [
        ("cake", "Thé costs twelve", False, "Not true: 8 are left", "checks/cake.check.js", 4),
        (
            "long",
            "long",
            False,
            "The file is over the limit of 256 KiB.",
            "checks/long.check.js",
            1,
        ),
        ("tea", "Thé costs twelve", True, "", "", 0),
    ]
    assert Path(report["checks"][2]["pictures"][0]).read_bytes().startswith(b"\x89PNG")
    named = studio_command("check", game, "checks/tea.check.js")
    assert (named.returncode, named.stdout.splitlines()[0]) == (0, "1 of 1 checks passed.")


def test_no_checks_and_an_unknown_name_are_no_success(game):
    unknown = studio_command("check", game, "--json", "coffee")
    assert (unknown.returncode, unknown.stdout) == (1, "")
    assert "no check “coffee”. It has: tea." in unknown.stderr
    (game / "checks" / "tea.check.js").unlink()
    none = studio_command("check", game, "--json")
    assert (none.returncode, json.loads(none.stdout)) == (1, {"ok": False, "checks": []})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_check_reads_the_same_as_windows_saves_it(game, encoding):
    (game / "checks" / "tea.check.js").write_bytes(SHOP.replace("\n", "\r\n").encode(encoding))
    put(game / "checks" / "._tea.check.js", "\0\5\26\7")
    assert read_checks(game, lambda _: True).files == {"tea.check.js": SHOP}


def test_a_hidden_file_and_one_outside_the_game_are_not_read(game, home):
    put(game / "checks" / "private.json", "canary")
    (game / "checks" / "out.check.js").symlink_to(put(home / "secret.js", "canary"))
    assert len(read_checks(game, lambda _: True).files) == 2
    found = read_checks(game, lambda path: path != "checks/private.json")
    assert found.files == {"tea.check.js": SHOP}


def test_too_many_checks_are_refused(game):
    for number in range(MAX_CHECKS):
        put(game / "checks" / f"{number}.check.js", "")
    with pytest.raises(StudioError, match="101 checks") as raised:
        read_checks(game, lambda _: True)
    assert raised.value.code == "bad_checks"
