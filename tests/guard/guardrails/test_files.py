"""Reading and editing the files in which guardrails are kept."""

import re

import pytest

from studio.base.errors import StudioError
from studio.guard.guardrails import Guardrail, editing, load_guardrails
from studio.guard.guardrails.index import own_folder, read_guardrails
from tests.support.verdicts import add_guardrail


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ('"Second"', '" FIRST"', "“First” and “FIRST” have the same name"),
        ('"Second"', '""', "order 2 has no name"),
        ("order = 2", "order = 1", "“First” and “Second” have the same order, 1"),
        ("order = 2", "order = 2.5", "in “Second”"),
        ("on = false", "onn = false", "in “Second”, there is no setting `onn` (at line 14)"),
        ("on = false", "", "in “Second”, an entry lacks `on`"),
        ("on = false", "on = fals", "at line 14"),
        ('"reflect"', '"ponder"', "in “Second”, there is no choice 'ponder' (at line 16)"),
        ('["output"]', '["outlet"]', "in “Second”, there is no choice 'outlet'"),
        ('["output"]', "[]", "“Second” has no stage"),
        ("rules-2.md", "gone.md", "gone.md of “Second” is missing"),
        ("rules-2.md", "empty.md", "“Second” has no instructions: empty.md is empty"),
        ("rules-2.md", "folder.md", "folder.md of “Second” cannot be read"),
        ("rules-2.md", "../rules-2.md", "of “Second” must be a .md file in the same folder"),
        ("rules-2.md", "RULES-1.md", "“First” and “Second” have the same file"),
        ("[[guardrails]]", "[[guardrail]]", "there is no setting `guardrail`"),
    ],
)
def test_a_bad_entry_is_named_even_if_it_is_off(old, new, named):
    add_guardrail("First", ["input"])
    index = add_guardrail("Second", ["output"], "reflect", on=False)
    (index.parent / "empty.md").write_text("\ufeff \n", encoding="utf-8")
    (index.parent / "folder.md").mkdir()
    assert load_guardrails().at("input")
    index.write_text(index.read_text().replace(old, new))
    with pytest.raises(StudioError, match=re.escape(named)) as caught:
        load_guardrails()
    assert caught.value.code == "bad_guardrails"


def test_a_lost_or_emptied_list_does_not_switch_the_guardrails_off():
    index = add_guardrail("First", ["input"])
    index.write_text("")
    with pytest.raises(StudioError, match="it is empty"):
        load_guardrails()
    index.rename(index.with_suffix(".toml.txt"))
    with pytest.raises(StudioError, match="that file is missing"):
        load_guardrails()


BY_HAND = """\
# Our class
[[Guardrails]]
Name = "Be Kind"  # agreed in May
Order = 7
On = true
Stages = ["Input"]
Mode = "Evaluate"

# The second one matters
[[Guardrails]]
name = "Short"
order = 3
on = false
stages = ["output"]
mode = "reflect"
"""


def write_by_hand(text=BY_HAND, encoding="utf-8"):
    own_folder().mkdir(parents=True)
    files = {"Guardrails.toml": text, "Be-Kind.MD": "Sé\namable.\n", "short.md": "Be brief."}
    for name, content in files.items():
        (own_folder() / name).write_text(content, encoding=encoding, newline="\r\n")
    return own_folder() / "Guardrails.toml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_read_the_same_however_they_were_saved(encoding):
    write_by_hand(encoding=encoding)
    assert read_guardrails() == (
        Guardrail("Short", 3, False, ("output",), "reflect", "Be brief.", "short.md"),
        Guardrail("Be Kind", 7, True, ("input",), "evaluate", "Sé\namable.", "be-kind.md"),
    )


def test_edits_keep_what_was_written_by_hand():
    index = write_by_hand(encoding="utf-16")
    editing.change("be kind", on=False)
    assert index.read_text() == "version = 1\n" + BY_HAND.replace("On = true", "On = false")
    editing.change("Be Kind", name="Gentle")
    editing.move("Gentle", -1)
    assert [(each.name, each.instructions) for each in read_guardrails()] == [
        ("Gentle", "Sé\namable."),
        ("Short", "Be brief."),
    ]
    assert 'Name = "Gentle"  # agreed in May' in index.read_text()
    editing.delete("Gentle")
    assert '# The second one matters\n[[Guardrails]]\nname = "Short"' in index.read_text()
    assert sorted(path.name for path in own_folder().iterdir()) == [index.name, "short.md"]
    with pytest.raises(StudioError, match="no longer among"):
        editing.move("Gentle", 1)


@pytest.mark.parametrize(
    "text",
    [
        "# None yet",
        "guardrails = []",
        'guardrails=[{name="Short", order=1, on=true, stages=["input"], mode="reflect"}]',
        BY_HAND,
    ],
    ids=["bare", "empty", "inline", "tables"],
)
def test_an_added_guardrail_takes_no_other_file_whatever_its_name(text):
    write_by_hand(text)
    before = read_guardrails()
    names = ["short!", "../con", 'a"\\b', "🐱", "𠀀" * 60]
    for name in names:
        editing.add(Guardrail(name, 0, True, ("input",), "evaluate", f"About {name}"))
    added = read_guardrails()[len(before) :]
    assert [each.instructions for each in added] == [f"About {name}" for name in names]
    assert [each.file for each in added[:2]] == ["short-2.md", "con-2.md"]
    for name in names:
        editing.delete(name)
    assert read_guardrails() == before
    assert (own_folder() / "short.md").read_text() == "Be brief."
