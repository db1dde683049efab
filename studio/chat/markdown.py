"""A chat as a Markdown document."""

import re
from collections.abc import Iterable

from studio.base.records import events
from studio.chat.improve.summary import summary_in_words
from studio.chat.tool_call_text import describe_call
from studio.engines.transcript import review_in_words
from studio.runtimes.check_text import describe_for_creator
from studio.runtimes.report_text import describe_briefly
from studio.workspace.selection_text import without_places

_MARKUP = re.compile(r"[\\`*_\[\]<>#|!]")
_INLINE_CODE = re.compile(r"`[^`\n]+`")
_STARTS_MARKUP = re.compile(r"<|!(?=\[)|`|~(?=~~)")


def as_markdown(title: str, history: Iterable[events.Event]) -> str:
    """Write a chat out so that nothing in it loads a picture or runs markup when it is opened."""
    parts, speaker = [f"# {_plain(title)}"], ""
    for event in history:
        who, text = _describe(event)
        if text and who != speaker:
            parts.append(f"## {who}")
            speaker = who
        if text.startswith("- ") and parts[-1].startswith("- "):
            parts[-1] += f"\n{text}"
        elif text:
            parts.append(text)
    return "\n\n".join(parts) + "\n"


def _describe(event: events.Event) -> tuple[str, str]:
    """Return who speaks in an event, and its Markdown. Both are empty if it is not exported."""
    match event:
        case events.UserMessage():
            attached = ["a picture"] * len(event.pictures) + [each.path for each in event.files]
            note = f"\n\n*Attached: {_plain(', '.join(attached))}*" if attached else ""
            return "You", (_plain(without_places(event.text)).replace("\n", "  \n") + note).strip()
        case events.AssistantMessage():
            return "Agent", _inert(event.text.strip())
        case events.ToolCall():
            return "Agent", f"- {_plain(describe_call(event).done)}"
        case events.ToolResult(status="error"):
            return "Agent", "- That step failed."
        case events.Playtested():
            found = describe_briefly(event.report, (*event.new, *event.older))
            return "Agent", "\n".join([f"- Play-test: {_plain(found)}", *_checks(event)])
        case events.Reviewed():
            return "Agent", _plain(review_in_words(event)).replace("\n", "  \n")
        case events.RunSummary():
            return "Agent", _plain(summary_in_words(event)).replace("\n", "  \n")
        case events.TurnFinished(status=status) if status != "completed":
            why = f" {_plain(event.error.message)}" if event.error else ""
            return "Agent", f"*This turn {'failed' if event.error else f'was {status}'}.*{why}"
    return "", ""


def _checks(event: events.Playtested) -> list[str]:
    return [f"- {_plain(line)}" for line in describe_for_creator(event.checks)]


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _inert(markdown: str) -> str:
    """Leave no tag and no picture outside a block of code, however a reader pairs the ticks."""
    from markdown_it import MarkdownIt

    markdown = re.sub(r"\r\n?", "\n", markdown)
    lines, pieces, done = markdown.split("\n"), [], 0
    for token in MarkdownIt("commonmark", {"html": False}).parse(markdown):
        first, end = token.map or (0, 0)
        if token.type == "fence":
            block = _fenced(lines[first].partition(token.markup)[0], token.info, token.content)
        elif token.type == "code_block" and first and not lines[first - 1].strip():
            block = lines[first:end]
        else:
            continue
        pieces += [*map(_inert_line, lines[done:first]), *block]
        done = end
    return "\n".join([*pieces, *map(_inert_line, lines[done:])])


def _fenced(lead: str, info: str, code: str) -> list[str]:
    """Write a block with a fence that nothing in it can close. `lead` is its list or quote."""
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", code))])
    language, indent = re.split(r"[^\w+-]", info.strip())[0], re.sub(r"[^>\s]", " ", lead)
    indent += " " * indent.endswith(">")
    inside = (indent + line for line in [*code.removesuffix("\n").split("\n"), fence])
    return [f"{lead}{fence}{language}", *inside]


def _inert_line(line: str) -> str:
    pieces, done = [], 0
    for code in _INLINE_CODE.finditer(line):
        inner = code[0][1:-1]
        safe = f"<code>{_defused(inner)}</code>" if _STARTS_MARKUP.search(inner) else code[0]
        pieces += [_defused(line[done : code.start()]), safe]
        done = code.end()
    return "".join(pieces) + _defused(line[done:])


def _defused(text: str) -> str:
    return _STARTS_MARKUP.sub(lambda found: f"&#{ord(found[0])};", text)
