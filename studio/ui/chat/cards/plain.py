"""Builds the chat's boxes from events: message bubbles, and cards for rewinds and summaries."""

from collections.abc import Callable, Sequence
from pathlib import PurePosixPath

from PySide6.QtWidgets import QPushButton, QWidget

from studio.base.records import events
from studio.base.records.recording import RECORDINGS_FOLDER
from studio.base.sizes import size_words
from studio.games.checkpoints.wording import some_paths
from studio.ui.composer.attachments import is_picture_name
from studio.ui.widgets.basic import (
    STRETCH,
    OneLine,
    Part,
    button,
    column,
    frame,
    label,
    row,
    set_tip,
    small_button,
)
from studio.ui.widgets.pictures import picture_label
from studio.ui.widgets.text_block import TextBlock
from studio.workspace.selection_text import without_places

_PICTURES_IN_A_ROW = 4


def card(tone: str, parts: Sequence[Part], actions: Sequence[QPushButton] = ()) -> QWidget:
    buttons = [row(*actions, STRETCH)] if actions else []
    made = frame("card", column(*parts, *buttons, margins=(14, 12, 14, 12)))
    made.setProperty("tone", tone)
    return made


def bubble(message: events.UserMessage) -> QWidget:
    content = column(margins=(13, 10, 13, 10))
    side = 120 if len(message.pictures) == 1 else 56
    pictures = [picture_label(picture, side) for picture in message.pictures]
    for start in range(0, len(pictures), _PICTURES_IN_A_ROW):
        content.addLayout(row(*pictures[start : start + _PICTURES_IN_A_ROW], STRETCH, gap=4))
    of_pictures = [file for file in message.files if is_picture_name(file.path)][: len(pictures)]
    for file in message.files:
        if file in of_pictures:
            continue
        if file.path.startswith(f"{RECORDINGS_FOLDER}/"):
            verdict = TextBlock("The replay", file.text.partition("\n")[0], "small")
            about = column(label("Bug report", "strong"), verdict, gap=2, margins=(10, 6, 10, 6))
            content.addWidget(frame("inset", about))
            continue
        name, size = OneLine(PurePosixPath(file.path).name), label(size_words(file.size), "small")
        set_tip(name, file.path)
        content.addWidget(frame("inset", row(name, STRETCH, size, margins=(10, 6, 10, 6))))
    if typed := without_places(message.text):
        content.addWidget(TextBlock("Your message", typed))
    if typed != message.text:
        content.addWidget(OneLine("Sent with the place that you pointed at", "small"))
    if message.assets:
        content.addWidget(note := OneLine("Sent with the details of your assets", "small"))
        set_tip(note, "; ".join(message.assets))
    return frame("", row(50, frame("bubble", content), gap=0))


def rewound_card(rewound: events.Rewound, undo: Callable[[], object]) -> QWidget:
    text = f"The game{' and the chat were' if rewound.chat_from else ' was'} rewound."
    if rewound.undoes:
        text = "The rewind was undone."
    if rewound.missed:
        text = f"The game went back only in part. Not restored: {some_paths(rewound.missed)}."
    if rewound.left_out:
        text += f" Left alone, as no checkpoint has a copy: {some_paths(rewound.left_out)}."
    if count := len(rewound.kept):
        text += f" {count} of your own changes {'was' if count == 1 else 'were'} kept."
    kind = "warning" if rewound.missed else ""
    return card(kind, [row(TextBlock("Notice", text), button("Undo", undo))])


def summary_line(compacted: events.Compacted) -> QWidget:
    """Build the divider that marks a compaction, and opens to show its summary."""
    summary = TextBlock("Summary", compacted.summary, "small")
    words = "Earlier messages were summarised here"
    toggle = small_button(words, lambda: summary.setVisible(summary.isHidden()))
    set_tip(toggle, "The agent reads a summary in their place, to make room. Click to see it.")
    line = row(frame("rule", row()), toggle, frame("rule", row()))
    line.setStretch(0, 1)
    line.setStretch(2, 1)
    made = frame("", column(line, summary))
    summary.hide()
    return made
