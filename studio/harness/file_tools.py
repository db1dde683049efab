"""The tools that read and change one file."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .placeholders import placeholder_advice
from .text_file import LINE_END, TextFile, ToolError, load, save, usual_line_end, version_of
from .unseen import is_made_of, is_much, shows_a_part, unseen_lines

_PAGE_END_LINES = 3
_MAX_CHANGED_LINES = 3
_SHORT_FILE_CHARACTERS = 2000
_MAX_DIFF_CHARACTERS = 20_000
_MAX_DIFF_LINES = 5_000  # Beyond this, comparing takes long enough to be felt.


class FileToolContext(NamedTuple):
    seen: dict[str, str]
    """The version of each file as the agent last read or wrote it."""
    room: int
    """How many characters a result may have."""
    draft: str = ".saving"
    """What to call a file while it is written. The host removes one that a kill leaves."""
    unread: Mapping[str, Sequence[int]] = {}
    """For each file in `seen` of which it knows only a part, the span that it was not shown."""


Result = dict[str, Any]
Span = tuple[int, int] | None
"""Positions in a file's text with Unix line ends. None is an empty span."""


def read_file(context: FileToolContext, path: str, line: int, column: int) -> Result:
    real, name = _locate(path)
    file = load(real)
    lines = file.plain.split("\n")
    if lines[-1] == "":
        lines.pop()
    if line > max(1, len(lines)):
        raise ToolError(f"The file has only {len(lines)} lines.")
    rest = "\n".join(lines[line - 1 :])[column - 1 :]
    text = _page(rest, context.room)
    start = sum(map(len, lines[: line - 1])) + line - 1 + column - 1
    unread = _without(file.plain, _unread(context, name, file), start, start + len(text))
    if len(rest) > context.room:
        if "\n" in rest[: context.room]:
            more = f"line={line + text.count(chr(10)) + 1}"
        else:
            more = f"line={line}, column={column + context.room}"
        text += f"\n[The file has {len(lines)} lines. For more, call read_file with {more}.]"
    seen = {"path": name, "version": file.version, "unread": unread}
    return {"text": text or "(The file is empty.)", "file": seen}


def write_file(
    context: FileToolContext, path: str, content: str, printed: str = "", known: str = ""
) -> Result:
    """Create or replace a file.

    `printed` is what commands and searches have shown the agent, which may be a part of any file.
    `known` is the other text that it has in view, its own commands included.
    """
    real, name = _locate(path)
    if path.endswith("/"):
        raise ToolError("Give a file's name. Its folders are made for you.")
    before = _load_unchanged(context, real, name) if os.path.exists(real) else None
    if before and (line_end := usual_line_end(before.text)):
        content = LINE_END.sub(line_end, content)
    if before and before.mark:
        content = content.removeprefix("\ufeff")
    if before:
        old, new = before.plain, TextFile(content).plain
        advice = placeholder_advice(old, new) or cut_advice(context, name, old, new, printed, known)
        if advice:
            raise ToolError(f"Nothing was written. {advice}")
    return _save(context, real, name, before, content, "Replaced" if before else "Created")


def edit_file(context: FileToolContext, path: str, old: str, new: str, every: bool) -> Result:
    real, name = _locate(path)
    before = _load_unchanged(context, real, name)
    if not old:
        raise ToolError("`old` is empty. Give the text to replace, or use write_file.")
    # The look-behind keeps a match from starting in the middle of a CRLF.
    any_line_end = r"(?:\r\n|(?<!\r)\n|\r(?!\n))"
    pattern = re.compile(any_line_end.join(map(re.escape, LINE_END.split(old))))
    count = len(pattern.findall(before.text))
    if count == 0:
        raise ToolError(f"`old` is not in the file. {_hint(before.plain, old)}")
    if count > 1 and not every:
        raise ToolError(
            f"`old` is in the file {count} times. Include more of the lines around it, "
            "or set every=true to replace them all."
        )
    if advice := placeholder_advice(old, new):
        raise ToolError(f"Nothing was written. {advice}")
    usual = usual_line_end(before.text) or "\n"
    text = pattern.sub(lambda at: LINE_END.sub(usual_line_end(at[0]) or usual, new), before.text)
    result = _save(context, real, name, before, text, "Edited")
    if unread := _unread(context, name, before):
        growth = len(TextFile(new).plain) - len(TextFile(old).plain)
        ends = [at.end() for at in pattern.finditer(before.plain)]
        start, end = (place + growth * sum(each <= place for each in ends) for place in unread)
        if len(ends) == 1:  # The agent knows the text that it has just put there.
            known = (ends[0] - len(TextFile(old).plain), ends[0] + growth)
            result["file"]["unread"] = _without(TextFile(text).plain, (start, end), *known)
        else:
            result["file"]["unread"] = (start, end)
    return result


def _page(text: str, room: int) -> str:
    """Take as much of a text as one result holds, in whole lines if it can."""
    if len(text) <= room:
        return text
    page = text[:room]
    return page[: page.rindex("\n")] if "\n" in page else page


def _unread(context: FileToolContext, name: str, file: TextFile) -> Span:
    """Return the span of a file that the agent has not been shown."""
    if context.seen.get(name) != file.version:
        return 0, len(file.plain)
    span = context.unread.get(name)
    return (span[0], span[1]) if span else None


def _without(text: str, span: Span, start: int, end: int) -> Span:
    """Take what was shown off either end of a span. White space need not be shown."""
    if span is None:
        return None
    first, last = span
    if not text[first:start].strip():
        first = max(first, end)
    elif not text[end:last].strip():
        last = min(last, start)
    return (first, last) if text[first:last].strip() else None


def cut_advice(
    context: FileToolContext, name: str, before: str, after: str, printed: str, known: str
) -> str | None:
    """Say why `after` must not replace a file's text, if it was made from only a part of it."""
    span = context.unread.get(name)
    if span or name not in context.seen:
        unseen = unseen_lines(before, after, f"{printed}\n{known}")
        if not unseen:
            return None
        if not span and is_much(unseen) and _is_from_a_part(before, after, printed):
            return (
                f"You have seen only a part of {name}, and this would delete "
                f"{unseen.total()} of its lines unseen. Change it with edit_file, which keeps the "
                "rest. To replace all of it, first delete the file, or read all of it."
            )
    if span is None and len(page := _page(before, context.room)) < len(before):
        # It once saw the whole file, yet ends exactly where read_file's first part does.
        ending = "\n".join(page.rstrip().split("\n")[-_PAGE_END_LINES:])
        is_cut_there = after.rstrip().endswith(ending) and before.count(ending) == 1
        span = (len(page), len(before)) if is_cut_there else None
    if span and _is_lost(unread := before[span[0] : span[1]].strip(), after):
        start = before.index(unread, span[0])
        line, column = before.count("\n", 0, start) + 1, start - before.rfind("\n", 0, start)
        where = f"line={line}" + (f", column={column}" if column > context.room // 2 else "")
        return (
            f"You have read only a part of {name}, and this would delete "
            f"the rest, up to line {line + unread.count(chr(10))}. Change it with edit_file, which "
            f"keeps the rest. To replace all of it, first read on with {where}, or delete the file."
        )
    return None


def _is_from_a_part(before: str, after: str, printed: str) -> bool:
    """Tell a write that goes by a part of the old text from one that sets it aside unseen."""
    is_long = len(before) > _SHORT_FILE_CHARACTERS
    return is_made_of(before, after) or (is_long and shows_a_part(before, printed))


def _is_lost(unread: str, after: str) -> bool:
    """Tell whether a new text drops an unread part. One that repeats nearly all of it knows it."""
    lines, kept = unread.split("\n"), set(after.split("\n"))
    changed = sum(line not in kept for line in lines[1:-1])
    has_ends = lines[0] in after and lines[-1] in after
    return not has_ends or changed > min(_MAX_CHANGED_LINES, len(lines) // 4)


def _locate(path: str) -> tuple[str, str]:
    """Return the real path, and the file's one name, however the model spelt it."""
    if "\\" in path and not os.path.lexists(path):
        path = path.replace("\\", "/")
    real = os.path.realpath(path)
    name = os.path.relpath(real)
    return real, real if name.startswith("../") else name


def _load_unchanged(context: FileToolContext, real: str, name: str) -> TextFile:
    """Load a file, unless it has changed since the agent last saw it."""
    file = load(real)
    if context.seen.get(name, file.version) != file.version:
        raise ToolError(
            "The file has changed since you last read it, so nothing was written. "
            "Read it again, and keep those changes."
        )
    return file


def _save(
    context: FileToolContext, real: str, name: str, before: TextFile | None, text: str, verb: str
) -> Result:
    data = (before or TextFile("")).encode(text)
    file: Result = {"path": name, "version": version_of(data)}
    if before and before.version == file["version"]:
        return {"text": f"{name} already has that content, so nothing changed.", "file": file}
    save(real, data, before, context.draft)
    after = TextFile(text).plain.splitlines()
    file["diff"] = _diff(before.plain.splitlines() if before else [], after)
    return {"text": f"{verb} {name}, which now has {len(after)} lines.", "file": file}


def _diff(before: list[str], after: list[str]) -> str:
    if max(len(before), len(after)) > _MAX_DIFF_LINES:
        return "The file is too long to compare."
    import difflib

    text = "\n".join(list(difflib.unified_diff(before, after, lineterm=""))[2:])
    if len(text) > _MAX_DIFF_CHARACTERS:
        return text[:_MAX_DIFF_CHARACTERS] + "\n…"
    return text or "No line changed."


def _hint(text: str, old: str) -> str:
    """Suggest why `old` was not found in the text."""
    words = old.split()
    loose = words and re.search(r"\s+".join(map(re.escape, words)), text)
    if loose:
        line = text.count("\n", 0, loose.start()) + 1
        return f"It differs only in white space from this, at line {line}:\n{loose[0][:2000]}"
    return "Read the file again and copy the text exactly."
