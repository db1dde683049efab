"""The guide and the pages that it links to, read from the studio's own files with no network."""

import html
import re
from pathlib import Path

from markdown_it import MarkdownIt
from PySide6.QtCore import QEvent, Qt, QUrl
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QTextBrowser, QWidget

from studio.base.errors import StudioError
from studio.base.resources import resource
from studio.ui.widgets.basic import OneLine, button, column, icon_button, row
from studio.ui.widgets.desktop import open_in_browser
from studio.ui.widgets.operations import Operations

_SIZE, _LIST_WIDTH = (940, 580), 280
_HEADING = re.compile(r"<(h[1-6])>(.*?)</\1>")
_STYLE = """
p, li { line-height: 120%; }
h1 { font-size: x-large; }
h2 { font-size: large; margin-top: 22px; }
h3 { font-size: medium; margin-top: 16px; }
pre { white-space: pre-wrap; }
pre, code { font-family: "DejaVu Sans Mono", Menlo, Consolas, monospace; }
td, th { padding: 3px 14px 3px 0; text-align: left; }
"""


def docs_folder() -> Path:
    """Find the manual: among the resources in a wheel, and beside them in a checkout."""
    return resource("docs") if resource("docs").is_dir() else resource().parent / "docs"


def show_guide(window: QWidget, operations: Operations) -> None:
    """Show the guide beside the window, which stays usable, so that its steps can be followed."""
    guide = window.findChild(Guide) or Guide(window, operations)
    guide.show()
    guide.raise_()
    guide.activateWindow()


def _anchor(title: str) -> str:
    """Make a heading's anchor as GitHub does, for which the pages' links are written."""
    return re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")


class Guide(QDialog):
    def __init__(self, window: QWidget, operations: Operations) -> None:
        super().__init__()
        self._page = docs_folder() / "guide.md"
        self._trail: list[tuple[Path, int]] = []
        """The pages that links were followed from, and how far each was scrolled."""
        self._text = text = QTextBrowser(openLinks=False)
        text.setAccessibleName("The guide")
        text.document().setDefaultStyleSheet(_STYLE)
        self._sections = QListWidget()
        self._sections.setAccessibleName("Sections")
        self._sections.setFixedWidth(_LIST_WIDTH)
        self._sections.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._search = search = QLineEdit(placeholderText="Find on this page")
        search.setAccessibleName("Find on this page")
        self._back = icon_button("Back", self._go_back, "arrow-left")
        self._status = OneLine(kind="small")
        top = row(self._back, self._status, search, button("Close", self.close))
        top.setStretch(1, 1)
        self.setLayout(column(top, row(self._sections, text, gap=18), margins=(18, 14, 12, 14)))
        self._show(self._page)
        self.setParent(window, Qt.WindowType.Dialog)  # Not before, as the guide may be missing.
        self.setWindowTitle("Guide")
        self.addActions([each for each in window.actions() if each.property("of_text_size")])
        self.resize(*_SIZE)
        text.setFocus()

        text.anchorClicked.connect(lambda link: operations.attempt(lambda: self._follow(link)))
        self._sections.currentTextChanged.connect(lambda title: text.scrollToAnchor(_anchor(title)))
        self._sections.itemClicked.connect(lambda item: text.scrollToAnchor(_anchor(item.text())))
        search.textChanged.connect(lambda: self._find(again=False))
        search.returnPressed.connect(lambda: self._find(again=True))
        QShortcut(QKeySequence.StandardKey.Find, self, search.setFocus)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.parent():  # Links keep their colour.
            self._show_at(self._page, self._text.verticalScrollBar().value())
        super().changeEvent(event)

    def _show(self, page: Path) -> None:
        def anchored(found: re.Match[str]) -> str:
            title = html.unescape(re.sub(r"<.*?>", "", found[2]))
            if found[1] == "h2":
                titles.append(title)
            return f'<{found[1]}><a name="{_anchor(title)}">{found[2]}</a></{found[1]}>'

        try:
            source = page.read_text(encoding="utf-8")
        except OSError:
            raise StudioError(f"{page.name} is missing.", "Install the studio again.") from None
        parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
        self._page, titles = page, list[str]()
        self._text.setHtml(_HEADING.sub(anchored, parser.render(source)))
        self._sections.clear()
        self._sections.addItems(titles)
        self._back.setEnabled(bool(self._trail))
        self._status.clear()

    def _follow(self, link: QUrl) -> None:
        if link.scheme():
            open_in_browser(link.toString())
            return
        page = (self._page.parent / link.path()).resolve() if link.path() else self._page
        if page.suffix != ".md" or not page.is_file():
            self._status.setText("That page comes only with the studio’s source code.")
            return
        self._trail.append((self._page, self._text.verticalScrollBar().value()))
        self._show(page)
        self._text.scrollToAnchor(link.fragment())

    def _go_back(self) -> None:
        self._show_at(*self._trail.pop())

    def _show_at(self, page: Path, scrolled: int) -> None:
        self._show(page)
        self._text.document().size()  # Lays all of it out, so that it can scroll that far.
        self._text.verticalScrollBar().setValue(scrolled)

    def _find(self, *, again: bool) -> None:
        words, at = self._search.text(), self._text.textCursor()
        document, start = self._text.document(), at.selectionEnd() if again else at.selectionStart()
        if (found := document.find(words, start)).isNull():
            found = document.find(words, 0)
        self._status.setText("Not on this page" if words and found.isNull() else "")
        at.clearSelection()
        self._text.setTextCursor(at if found.isNull() else found)
