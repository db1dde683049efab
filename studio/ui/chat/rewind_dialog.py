"""Asks how far a rewind should go and what to keep, and says what it cannot do."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem, QWidget

from studio.base.sizes import size_words
from studio.base.text import whole_text
from studio.games.checkpoints import LeftOut, RewindForecast, UnsureVersion
from studio.games.checkpoints.wording import by_folder, some_paths, unsure_words
from studio.ui.widgets.basic import STRETCH, Part, button, label, row
from studio.ui.widgets.sheet import Sheet

_ROWS_SHOWN = 6
_MAX_ROWS = 200


class ChangeRow(NamedTuple):
    """One line of a list of changes that can be kept."""

    text: str
    paths: list[str]
    versions: Sequence[UnsureVersion] = ()


def rows_for(paths: Sequence[str]) -> list[ChangeRow]:
    """Give each path a row or, if they are too many to go through, each top folder."""
    if len(paths) <= _MAX_ROWS:
        return [ChangeRow(whole_text(path), [path]) for path in paths]
    by_top = defaultdict[str, list[str]](list)
    for path in paths:
        by_top[path.partition("/")[0]].append(path)
    rows = [
        ChangeRow(
            whole_text(f"{top}/ ({len(inside):,} files)" if inside[1:] else inside[0]), inside
        )
        for top, inside in list(by_top.items())[:_MAX_ROWS]
    ]
    rest = [path for inside in list(by_top.values())[_MAX_ROWS:] for path in inside]
    return [*rows, ChangeRow(f"and {len(rest):,} more", rest)] if rest else rows


def version_rows(versions: Sequence[UnsureVersion]) -> list[ChangeRow]:
    """Give each version a row. Where there are too many, a folder's files share one for each."""
    totals, seen = Counter(each.path for each in versions), Counter[str]()
    groups = defaultdict[tuple[int, int], dict[str, UnsureVersion]](dict)
    for each in versions:
        seen[each.path] += 1
        groups[seen[each.path], totals[each.path]][each.path] = each
    rows = []
    for (number, total), by_path in sorted(groups.items()):
        for text, paths, _ in rows_for(list(by_path)):
            its = [by_path[path] for path in paths]
            when = datetime.fromisoformat(max(each.created for each in its)).astimezone()
            which = f", version {number} of {total}, recorded at {when:%H:%M:%S}"
            rows.append(ChangeRow(text + which if total > 1 else text, paths, its))
    return sorted(rows, key=lambda each: each.paths[0])


def large_file_rows(files: Sequence[LeftOut]) -> list[ChangeRow]:
    """Give the files rows that say how much room they take."""
    sizes = {each.path: each.size for each in files}
    return [
        ChangeRow(f"{text}, {size_words(sum(sizes[path] for path in paths))}", paths)
        for text, paths, _ in rows_for(list(sizes))
    ]


class RewindDialog(Sheet):
    def __init__(
        self,
        window: QWidget,
        about: str,
        forecast: RewindForecast,
        rows: list[ChangeRow],
        *,
        offer_chat: bool,
        heading: str,
    ) -> None:
        """`rows` are those for the forecast's `by_hand`."""
        super().__init__(window, "Rewind")
        self._rows, self._large_rows = rows, large_file_rows(forecast.disposable)
        self._mine = self._list("Your own changes", rows, Qt.CheckState.Checked)
        self._mine.setVisible(bool(rows))
        self._unsure_rows = version_rows(forecast.unsure)
        self._unsure = self._list(
            "Changed during a command", self._unsure_rows, Qt.CheckState.Unchecked
        )
        self._unsure.itemChanged.connect(self._untick_other_versions)
        self._choose = button("Choose any to keep", self._show_unsure)
        self._choose.setAutoDefault(False)
        unsure: list[Part] = [
            label(unsure_words(forecast.unsure), wrap=True),
            row(self._choose, STRETCH),
        ]
        self._chat = self._tick_box("Take the chat back too", offer_chat)
        self._chat.setChecked(offer_chat)
        size = size_words(sum(each.size for each in forecast.disposable))
        words = f"Delete these large files for good, which frees {size}"
        self._delete = self._tick_box(words, bool(self._large_rows))
        self._large = self._list("To delete for good", self._large_rows, Qt.CheckState.Checked)
        warning = label("Undo cannot bring the ticked files back. Untick any of yours.", wrap=True)
        for part in (warning, self._large):
            part.hide()
            self._delete.toggled.connect(part.setVisible)
        mine: list[Part] = [label("You changed these yourself since then. Ticked ones are kept.")]
        go = button("Rewind", self.accept, "primary")
        go.setDefault(True)
        self.fill(
            label(heading, "heading"),
            label(f"{about} You can undo this.", "muted", wrap=True),
            *(mine if rows else []),
            self._mine,
            *(unsure if forecast.unsure else []),
            self._unsure,
            *(label(text, wrap=True) for text in _caveats(forecast)),
            *(self._delete, warning, self._large, self._chat, 8),
            row(STRETCH, button("Cancel", self.reject), go),
        )

    @property
    def keep(self) -> list[str]:
        """The paths that are ticked, in either list."""
        mine = (path for each in _ticked(self._mine, self._rows) for path in each.paths)
        return list(dict.fromkeys([*mine, *(each.path for each in self.versions)]))

    @property
    def versions(self) -> list[UnsureVersion]:
        """The versions from during a command that are ticked."""
        return [each for one in _ticked(self._unsure, self._unsure_rows) for each in one.versions]

    @property
    def delete(self) -> list[str]:
        """The unsaved files that the creator wants gone for good."""
        rows = _ticked(self._large, self._large_rows) if self._delete.isChecked() else []
        return [path for each in rows for path in each.paths]

    @property
    def with_chat(self) -> bool:
        return self._chat.isChecked()

    def _show_unsure(self) -> None:
        self._unsure.show()
        self._unsure.setFocus()
        self._choose.hide()

    def _untick_other_versions(self, item: QListWidgetItem) -> None:
        if item.checkState() == Qt.CheckState.Checked:
            ticked = self._unsure.row(item)
            paths = set(self._unsure_rows[ticked].paths)
            for index, each in enumerate(self._unsure_rows):
                if index != ticked and not paths.isdisjoint(each.paths):
                    self._unsure.item(index).setCheckState(Qt.CheckState.Unchecked)

    def _list(self, name: str, rows: Sequence[ChangeRow], state: Qt.CheckState) -> QListWidget:
        made = QListWidget(self)
        made.setAccessibleName(name)
        for each in rows:
            QListWidgetItem(each.text, made).setCheckState(state)
        made.setFixedHeight(14 + 26 * min(len(rows), _ROWS_SHOWN))
        made.hide()
        return made

    def _tick_box(self, text: str, is_shown: bool) -> QCheckBox:
        box = QCheckBox(text, self)
        box.setAccessibleName(text)
        box.setVisible(is_shown)
        return box


def _ticked(shown: QListWidget, rows: Sequence[ChangeRow]) -> list[ChangeRow]:
    states = (shown.item(index).checkState() for index in range(len(rows)))
    return [
        each for each, state in zip(rows, states, strict=True) if state == Qt.CheckState.Checked
    ]


def _caveats(forecast: RewindForecast) -> list[str]:
    disposable = dict.fromkeys(each.path for each in forecast.disposable)
    unsaved = [path for path in forecast.unsaved if path not in disposable]
    blocked = [path for path in forecast.blocked if path not in disposable]
    replaced = [path for path in forecast.blocked if path in disposable]
    sentences = (
        ("Cannot be restored, as something unsaved is in the way: {}.", blocked),
        ("Not in that checkpoint, and left as it is now: {}.", unsaved),
        ("Appeared or changed while a command ran, and too large to save: {}.", list(disposable)),
        ("Restored only if you tick the box that deletes what is there now: {}.", replaced),
    )
    return [words.format(some_paths(by_folder(paths))) for words, paths in sentences if paths]
