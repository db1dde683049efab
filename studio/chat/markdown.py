"""A chat as a Markdown document."""

import re
from collections.abc import Iterable

from studio.base import events
from studio.chat.improve.summary import summary_in_words
from studio.chat.tool_call_text import describe_call
from studio.engines.transcript import review_in_words
from studio.runtimes.check_text import describe_for_creator
from studio.runtimes.report_text import describe_briefly

_MARKUP = re.compile(r"[\\`*_\[\]<>#|!]")
_CODE = re.compile(r"(?ms)^```(?P<language>[\w+-]*)[^\n`]*\n(?P<block>.*?)^```[ \t]*$|`[^`\n]+`")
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
            return "You", (_plain(event.text).replace("\n", "  \n") + note).strip()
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
    pieces, done = [], 0
    for code in _CODE.finditer(markdown):
        pieces.append(_defused(markdown[done : code.start()]))
        done = code.end()
        if (block := code["block"]) is not None:
            fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", block))])
            pieces.append(f"{fence}{code['language']}\n{block}{fence}")
        elif _STARTS_MARKUP.search(inner := code[0][1:-1]):
            pieces.append(f"<code>{_defused(inner)}</code>")
        else:
            pieces.append(code[0])
    return "".join(pieces) + _defused(markdown[done:])


def _defused(text: str) -> str:
    return _STARTS_MARKUP.sub(lambda found: f"&#{ord(found[0])};", text)
