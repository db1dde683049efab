"""Colours, fonts and icons, dark or light."""

import contextlib
import functools
import re
import tomllib
from collections.abc import Iterator
from string import Template

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QAbstractButton, QApplication

from studio.base.config.settings import Theme, load_settings
from studio.base.errors import StudioError
from studio.base.resources import resource
from studio.ui.widgets.glyphs import glyph_icon

_ROLES = {
    QPalette.ColorRole.Window: "window",
    QPalette.ColorRole.Base: "panel",
    QPalette.ColorRole.AlternateBase: "raised",
    QPalette.ColorRole.Button: "raised",
    QPalette.ColorRole.WindowText: "text",
    QPalette.ColorRole.Text: "text",
    QPalette.ColorRole.ButtonText: "text",
    QPalette.ColorRole.PlaceholderText: "muted",
    QPalette.ColorRole.Link: "accent",
    QPalette.ColorRole.Highlight: "accent",
    QPalette.ColorRole.HighlightedText: "on_accent",
}
# In per cent. Buttons and labels stop here, as larger ones do not fit the smallest window.
_LARGEST_CONTROLS = 110
_FONT_SIZE = re.compile(r"([^{}]*\{[^{}]*?font-size: )(\d+)px")


@functools.cache
def _tokens(scheme: str) -> dict[str, str]:
    tokens: dict[str, str] = tomllib.loads(resource("themes", "tokens.toml").read_text())[scheme]
    return tokens


def colour(token: str) -> QColor:
    """Return the present theme's colour for a token of resources/themes/tokens.toml."""
    app = QApplication.instance()
    return QColor(_tokens((app and app.property("scheme")) or "dark")[token])


def style_application(app: QApplication) -> None:
    """Give the application its style, its font and the saved theme."""
    app.setStyle("Fusion")
    font = app.font()
    font.setFamilies(["Inter", font.family()])
    app.setFont(font)
    app.styleHints().colorSchemeChanged.connect(lambda: choose_theme(app.property("theme")))
    theme: Theme = "system"
    with contextlib.suppress(StudioError):  # The window tells of damaged settings, once it is up.
        settings = load_settings()
        theme = settings.theme
        app.setProperty("text_size", settings.text_size or 100)
    choose_theme(theme)


@contextlib.contextmanager
def styled_once() -> Iterator[None]:
    """Hold the style sheet off while many widgets are built.

    Qt would otherwise style a whole branch anew for each parent that it gains.
    """
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    sheet = app.styleSheet()
    app.setStyleSheet("")
    try:
        yield
    finally:
        app.setStyleSheet(sheet)


def choose_theme(theme: Theme) -> None:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    app.setProperty("theme", theme)
    of_system = "light" if app.styleHints().colorScheme() == Qt.ColorScheme.Light else "dark"
    apply_theme(app, of_system if theme == "system" else theme)


def text_size() -> int:
    """Return the size of the text for reading and writing, in per cent."""
    app = QApplication.instance()
    return int((app and app.property("text_size")) or 100)


def control_pixels(usual: int) -> int:
    """Scale the font size of a button, a label or a caption that is painted."""
    return round(usual * min(text_size(), _LARGEST_CONTROLS) / 100)


def choose_text_size(per_cent: int) -> None:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    app.setProperty("text_size", per_cent)
    apply_theme(app, app.property("scheme"))


def _scaled(sheet: str) -> str:
    def scale(rule: re.Match[str]) -> str:
        usual, is_text = int(rule[2]), "TextEdit" in rule[1]
        return (
            f"{rule[1]}{round(usual * text_size() / 100) if is_text else control_pixels(usual)}px"
        )

    return sheet if text_size() == 100 else _FONT_SIZE.sub(scale, sheet)


def apply_theme(app: QApplication, scheme: str) -> None:
    app.setProperty("scheme", scheme)
    palette = QPalette()
    for role, token in _ROLES.items():
        palette.setColor(role, colour(token))
    app.setPalette(palette)
    sheet = Template(_scaled(resource("themes", "style.qss").read_text()))
    app.setStyleSheet(sheet.substitute(_tokens(scheme), icons=resource("icons").as_posix()))
    for widget in app.allWidgets():
        if isinstance(widget, QAbstractButton) and widget.property("glyph"):
            _draw_icon(widget)


def set_icon(button: QAbstractButton, glyph: str, token: str = "muted") -> None:
    """Give a button the Phosphor icon `glyph`. The icon font loads after the first paint."""
    button.setProperty("glyph", f"{glyph} {token}" if glyph else "")
    QTimer.singleShot(0, button, lambda: _draw_icon(button))


def _draw_icon(button: QAbstractButton) -> None:
    glyph, _, token = button.property("glyph").partition(" ")
    button.setIcon(glyph_icon(glyph, colour(token).name()) if glyph else QIcon())
