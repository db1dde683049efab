"""A drop-down list of profiles, which calls them what the chat does."""

from collections.abc import Iterable

from PySide6.QtWidgets import QComboBox

from studio.guard.profiles import DEFAULT
from studio.ui.composer.profile_button import built_in_title


def add_profiles(chooser: QComboBox, names: Iterable[str]) -> None:
    """List profiles. A built-in one also shows the name by which files and commands know it."""
    for name in names:
        title = built_in_title(name)
        chooser.addItem(f"{title} ({name})" if title else name, name)


def chosen_profile(chooser: QComboBox) -> str:
    return str(chooser.currentData() or DEFAULT)


def select_profile(chooser: QComboBox, name: str) -> None:
    if (index := chooser.findData(name)) >= 0:
        chooser.setCurrentIndex(index)
