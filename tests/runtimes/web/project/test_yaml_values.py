import pytest

from studio.runtimes.web.project.yaml_values import yaml_value, yaml_values


@pytest.mark.parametrize(
    "text",
    [
        "a:\n  b: 1.10\n  c:\n  - x  # why\n  - 'y z'\nd: no\n",
        '{a: {"b": 1.10, c: [x, y z]}, d: "no"}',
        "a:\n<<<<<<< HEAD\n  b: 1.10\n=======\n  c: [x, y z]\n>>>>>>> theirs\n---\nd: no\n",
    ],
)
def test_each_style_of_yaml_reads_the_same(text):
    in_a = [(("a", "b"), "1.10"), (("a", "c"), "x"), (("a", "c"), "y z")]
    assert list(yaml_values(text)) == [*in_a, (("d",), "no")]


@pytest.mark.parametrize("rest", ["[" * 1_000_000, "'open", "\0"], ids=["deep", "cut", "binary"])
def test_what_cannot_be_read_gives_no_value_and_no_error(rest):
    assert yaml_value(f"b: {rest}", "b") == ""


def test_an_alias_is_not_expanded():
    assert list(yaml_values("a: &a [x]\nb: *a\nc: y")) == [(("a",), "x"), (("c",), "y")]
