"""Gathers the text in a chat that may hold the lines of a file."""

import contextlib
import json
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

from studio.base.records.conversation import Message, ModelSaid, ToolSaid
from studio.base.text import whole_text
from studio.harness.unseen import with_escapes_read


class TextInView(NamedTuple):
    printed: str
    """What commands and searches have shown, which may be a part of any file."""
    known: str
    """All the rest."""
    typed: str
    """The part of `known` that is the model's own commands and files."""


def text_in_view(messages: Sequence[Message]) -> TextInView:
    printed, known, typed = list[str](), list[str](), list[str]()
    for message in messages:
        if isinstance(message, ToolSaid):
            is_known = message.name in ("read_file", "use_starter")
            (known if is_known else printed).append(message.text)
        elif isinstance(message, ModelSaid):
            for call in message.calls:
                with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
                    if call.name == "run_command":
                        typed.append(with_escapes_read(str(json.loads(call.arguments)["command"])))
                    elif call.name == "write_file":
                        typed.append(str(json.loads(call.arguments)["content"]))
                    elif call.name == "edit_file":
                        known += map(str, itemgetter("old", "new")(json.loads(call.arguments)))
        else:
            known.append(message.text)
    return TextInView(*(whole_text("\n".join(each)) for each in (printed, known + typed, typed)))
