"""The Markdown pages lead where they say, and name every command and flag."""

import posixpath
import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from studio.cli.arguments import parse_arguments
from tests.support.paths import CHECKOUT

PAGES = [
    page
    for pattern in ("*.md", "docs/**/*.md", "packaging/**/*.md", "resources/**/*.md")
    for page in sorted(CHECKOUT.glob(pattern))
]


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def anchors(page):
    """List a page's anchors as GitHub makes them: lower case, no punctuation, repeats numbered."""
    found = []
    for opening, heading in zip(tokens(page), tokens(page)[1:], strict=False):
        if opening.type == "heading_open":
            words = "".join(part.content for part in heading.children)
            found.append(re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-"))
    return {
        f"{name}-{earlier}" if (earlier := found[:place].count(name)) else name
        for place, name in enumerate(found)
    }


def links(page):
    """Yield each relative link and picture, as the file that it names and its anchor."""
    for block in tokens(page):
        for part in block.children or ():
            address = urlsplit(part.attrs.get("href") or part.attrs.get("src") or "")
            if not address.scheme and (address.path or address.fragment):
                path = posixpath.normpath(
                    f"{page.parent.as_posix()}/{unquote(address.path) or page.name}"
                )
                yield Path(path), unquote(address.fragment)


def broken_links(page):
    return [
        f"{target.name}#{anchor}".removesuffix("#")
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]


def test_every_relative_link_and_anchor_resolves():
    broken = [
        f"{page.relative_to(CHECKOUT)}: {link}" for page in PAGES for link in broken_links(page)
    ]
    assert not broken, "\n".join(broken)


def test_a_missing_file_picture_or_heading_counts_as_broken(tmp_path):
    (tmp_path / "b.md").write_text("# The agent's `own` tools\n# Twice\n# Twice\n```\n# Code\n```")
    (tmp_path / "a.md").write_text(
        "# Top\n[a](#top) [a](b.md#the-agents-own-tools) [a](b.md#twice-1) `[a](code.md)`\n"
        "[a](https://example.com/#a) [a](c.md) ![a](c.png) [a](#low) [a](b.md#code)"
    )
    assert broken_links(tmp_path / "a.md") == ["c.md", "c.png", "a.md#low", "b.md#code"]


def test_the_readme_links_to_every_page_of_the_docs():
    linked = {target for target, _ in links(CHECKOUT / "README.md")}
    assert set(CHECKOUT.glob("docs/**/*.md")) - linked == set()


def test_every_page_that_the_code_names_exists():
    named = {
        path
        for folder in ("studio", "packaging", "tests/bench")
        for source in (CHECKOUT / folder).rglob("*.py")
        for path in re.findall(r"\bdocs/[\w/-]+\.md", source.read_text("utf-8"))
    }
    assert named
    assert [path for path in named if not (CHECKOUT / path).is_file()] == []


def test_the_commands_page_has_exactly_the_commands_and_flags_of_the_help(capsys):
    def helped(*command):
        with pytest.raises(SystemExit):
            parse_arguments([*command, "--help"])
        return capsys.readouterr().out

    def flags(text):
        return set(re.findall(r"(?<![\w-])--?[A-Za-z][a-z-]*", text)) - {"-h", "--help"}

    def usage(*command):
        return flags(helped(*command).partition("\n\n")[0])

    page = (CHECKOUT / "docs" / "commands.md").read_text("utf-8")
    # A synopsis says [MODEL FLAGS] for the first column of the table under "Model flags".
    groups = {
        f"[{title.upper()}]": " ".join(re.findall(r"(?m)^\| `.*?` \|", body))
        for title, body in re.findall(r"(?ms)^## (\w+ flags)$(.*?)(?=^## |\Z)", page)
    }
    documented = {
        name: flags(re.sub(r"\[\w+ FLAGS\]", lambda group: groups[group[0]], synopsis))
        for name, synopsis in re.findall(r"(?m)^\| `studio (\w+)(.*?)` \|", page)
    }
    commands = re.findall(r"(?m)^    (\w+)", helped())
    assert "make" in commands
    assert documented == {name: usage(name) for name in commands}
    assert usage() <= flags(page)
