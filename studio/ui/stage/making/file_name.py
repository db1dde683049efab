"""The field in which a new asset is named."""

from PySide6.QtWidgets import QLineEdit

from studio.workspace.assets.names import web_safe


class FileName(QLineEdit):
    """Suggests a name until the creator types one."""

    def __init__(self, ending: str) -> None:
        super().__init__(maxLength=100)
        self.setAccessibleName("Name")
        self._ending = ending

    def suggest(self, name: str) -> None:
        self.setPlaceholderText(web_safe(name) + self._ending)

    def name(self) -> str:
        stem = self.text().strip() or self.placeholderText()
        if stem.lower().endswith(self._ending):
            stem = stem[: -len(self._ending)]
        return web_safe(stem + self._ending, is_file=True)
