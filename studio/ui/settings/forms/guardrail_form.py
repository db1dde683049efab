"""The fields of one guardrail."""

from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QPlainTextEdit, QWidget

from studio.base.errors import StudioError
from studio.guard.guardrails.index import MAX_NAME, Guardrail, Mode, Stage
from studio.ui.widgets.basic import column, label, row

STAGES: dict[Stage, str] = {
    "input": "Your messages",
    "pre_tool": "Each step the agent takes",
    "post_tool": "The result of each step",
    "output": "The agent’s answers",
}
MODES: dict[Mode, str] = {
    "evaluate": "Allow or refuse",
    "transform": "Rewrite",
    "reflect": "Criticise and revise once",
}
_INSTRUCTIONS_HEIGHT = 140


class GuardrailForm(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._name, self._mode = QLineEdit(maxLength=MAX_NAME), QComboBox()
        self._mode.addItems(list(MODES.values()))
        self._stages = {stage: QCheckBox(words) for stage, words in STAGES.items()}
        self._instructions = QPlainTextEdit(tabChangesFocus=True)
        self._instructions.setProperty("kind", "field")
        self._instructions.setFixedHeight(_INSTRUCTIONS_HEIGHT)
        self._instructions.setPlaceholderText("Say in plain words what is fine and what is not.")
        boxes = list(self._stages.values())
        for box in boxes:
            box.setAccessibleName(box.text())

        def titled(title: str, field: QWidget) -> list[QWidget]:
            field.setAccessibleName(title)
            return [label(title, "small"), field]

        top = row(
            column(*titled("Name", self._name), gap=4),
            column(*titled("What it does", self._mode), gap=4),
        )
        stages = row(column(*boxes[:2], gap=4), column(*boxes[2:], gap=4))
        instructions = column(*titled("Instructions", self._instructions), gap=4)
        self.setLayout(column(top, label("What it checks", "small"), stages, instructions))

    def show_guardrail(self, guardrail: Guardrail) -> None:
        self._name.setText(guardrail.name)
        self._mode.setCurrentText(MODES[guardrail.mode])
        for stage, box in self._stages.items():
            box.setChecked(stage in guardrail.stages)
        self._instructions.setPlainText(guardrail.instructions)
        self._guardrail = guardrail
        self._shown = self._typed()
        self._name.setFocus()

    def changes(self) -> dict[str, object]:
        """Return the fields that the creator has changed."""
        before = vars(self._shown)
        return {key: value for key, value in vars(self._typed()).items() if value != before[key]}

    def filled(self) -> Guardrail:
        """Return the guardrail as typed. Raises StudioError if something is left out."""
        typed = self._typed()
        for value, request in (
            (typed.name, "Give the guardrail a name."),
            (typed.stages, "Tick at least one thing for it to check."),
            (typed.instructions, "Write its instructions."),
        ):
            if not value:
                raise StudioError(request, code="bad_guardrails")
        return typed

    def _typed(self) -> Guardrail:
        return replace(
            self._guardrail,
            name=" ".join(self._name.text().split()),
            stages=tuple(stage for stage, box in self._stages.items() if box.isChecked()),
            mode=list(MODES)[self._mode.currentIndex()],
            instructions=self._instructions.toPlainText().replace("\0", "").strip(),
        )
