import codecs
import os

import pytest

from studio.base.config.rules import Rules, add_rule, load_rules, remove_rule, rules_path
from studio.base.errors import StudioError
from tests.support.machine import put

CLEAN = 'allow = ["Domain(*.example.com)"]\ndeny = [\n  "Bash(curl:*)",\n  "Read(~/é)",\n]\n'


def refusal(folder):
    with pytest.raises(StudioError) as caught:
        load_rules("a", folder)
    assert caught.value.code == "bad_rules"
    assert str(rules_path("a")) in caught.value.message
    return caught.value.message


def test_a_games_rules_add_to_the_shared_ones_and_reach_no_other_game(tmp_path):
    assert load_rules("a", tmp_path) == Rules()
    put(rules_path(None), 'deny = ["Bash(curl:*)"]')
    put(rules_path("a"), 'deny = [" bash( wget :*) "]\nask = ["DOMAIN(example.com:443)"]')
    rules = load_rules("a", tmp_path)
    assert rules.targets("deny", "Bash") == ("curl:*", "wget:*")
    assert rules.deny[1].text == "bash( wget :*)"
    assert rules.targets("ask", "Domain") == ("example.com:443",)
    assert load_rules("b", tmp_path).targets("deny", "Bash") == ("curl:*",)


def test_a_path_is_made_absolute_for_each_game(tmp_path, home):
    put(rules_path(None), 'deny = ["Read(~/a b/**)", "Read(art/*)", "Read(../b/)", "Read(**)"]')
    for game in (tmp_path / "one", tmp_path / "two"):
        wanted = (home / "a b", game / "art", tmp_path / "b", game)
        assert load_rules(None, game).targets("deny", "Read") == tuple(map(str, wanted))


def test_a_second_save_counts_even_with_the_same_time_and_size(tmp_path):
    path = rules_path(None)
    for name in ("aa", "bb", "aa"):
        put(path, f'deny = ["Bash({name})"]')
        os.utime(path, ns=(1, 1))
        assert load_rules(None, tmp_path).targets("deny", "Bash") == (name,)
    path.unlink()
    assert load_rules(None, tmp_path) == Rules()


def test_a_file_reads_the_same_however_it_was_saved(tmp_path):
    path = put(rules_path(None), CLEAN)
    clean = load_rules(None, tmp_path)
    assert len(clean.deny) == 2
    for data in (
        codecs.BOM_UTF8 + CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-16"),
        CLEAN.replace("deny", "Deny").replace(" ", "\xa0").encode(),
    ):
        path.write_bytes(data)
        assert load_rules(None, tmp_path) == clean
        add_rule(path, "deny", "Bash(ls)", tmp_path)
        assert load_rules(None, tmp_path).targets("deny", "Bash") == ("curl:*", "ls")


def test_a_rule_that_cannot_be_enforced_is_named_with_its_line(tmp_path):
    for rule in (
        *("Fetch(a)", "curl", "Bash()", "Bash(:*)", "Bash(*)", "Bash(npm *)", "Bash(a | b:*)"),
        *('Bash(echo "a)', "Read(*.pem)", "Read(a/**/b)", "Write(a[12])", "Write({a,b})"),
        *("Read($HOME/a)", 'Read("a b")', "Read(~no-such-user/a)", "Domain(*)", "Domain(a.com/b)"),
    ):
        put(rules_path("a"), f"# '{rule}'\ndeny = [\n  \"Bash(ls)\",\n  '{rule}',\n]")
        assert f"{rule!r} at line 4" in refusal(tmp_path)


def test_a_file_that_cannot_be_read_stops_the_run(tmp_path):
    path = rules_path("a")
    for text in ("\ndenny = []", '\ndeny = "Bash(ls)"', "\ndeny = [Bash(ls)]", "\ndeny = [1]"):
        put(path, text)
        assert "line 2" in refusal(tmp_path)
    path.unlink()
    path.symlink_to(tmp_path / "missing")
    assert "missing" in refusal(tmp_path)
    path.unlink()
    os.mkfifo(path)
    assert "not an ordinary file" in refusal(tmp_path)


def test_adding_and_removing_keeps_the_rest_of_the_file(tmp_path):
    path, rule = put(rules_path(None), f"# Mine\n{CLEAN}"), r"""Bash(echo "a\b" 'c')"""
    for _ in range(2):
        add_rule(path, "deny", rule, tmp_path)
    assert [each.text for each in load_rules(None, tmp_path).deny[2:]] == [rule]
    remove_rule(path, "deny", rule)
    assert path.read_text() == f"# Mine\n{CLEAN}"
