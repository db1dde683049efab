"""The header's chip: whether the sandbox works and, in a game, what is open or in quarantine."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton

from studio.ui.setup.readiness import Readiness
from studio.ui.widgets.basic import restyle, set_caption, set_tip
from studio.ui.widgets.operations import Operations
from studio.ui.widgets.theme import set_icon

if TYPE_CHECKING:
    from studio.ui.stage.safety.safety_model import SafetyModel
    from studio.ui.stage.stage_context import StageContext

_PROTECTED = (
    "The agent can change only the open game’s folder, and reaches no site, unless you allow it."
)
_SHIELD, _WARNING = "shield-check-fill", "warning-fill"


class SafetyChip(QPushButton):
    def __init__(self, operations: Operations, readiness: Readiness) -> None:
        super().__init__()
        self._operations, self._readiness = operations, readiness
        self._context: StageContext | None = None
        self._safety_model: SafetyModel | None = None
        self._works: bool | None = None
        self.setProperty("kind", "chip")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        set_caption(self, "Checking…")
        self.clicked.connect(self._on_click)
        readiness.sandbox_checked.connect(self._on_checked)

    def follow(self, context: "StageContext | None") -> None:
        """Show the safety of the open game. None is for Home."""
        if context is self._context:
            return
        self._context, self._safety_model = context, None
        if context:
            from studio.ui.stage.safety.safety_model import SafetyModel

            self._safety_model = SafetyModel.of(context)
            self._safety_model.works = self._works
            self._safety_model.changed.connect(self._show)
            self._safety_model.refresh()
        self._show()

    def _on_click(self) -> None:
        if self._context:
            self._context.tab_wanted.emit("Safety")
        if not (self._context and self._works):
            self._operations.start(self._check())

    async def _check(self) -> None:
        self.setEnabled(False)
        try:
            await self._readiness.check_everything()
        finally:
            self.setEnabled(True)
        if self._works and not self._context:
            self._operations.present(_PROTECTED)

    def _on_checked(self, works: bool) -> None:
        self._works = works
        if self._safety_model:
            self._safety_model.works = works
            self._safety_model.refresh()
        self._show()

    def _show(self) -> None:
        if self._works is None:
            return
        words, tone, glyph = self._summary()
        if words != self.accessibleName():
            set_caption(self, words)
            set_tip(self, _PROTECTED if self._works else "The agent stays off until this is done.")
            set_icon(self, glyph, tone)
            restyle(self, tone=tone)

    def _summary(self) -> tuple[str, str, str]:
        safety_model = self._safety_model
        if not self._works:
            return "Needs set-up", "warning", _WARNING
        if safety_model is None:
            return "Protected", "good", _SHIELD
        if safety_model.trouble:
            return "A rule needs mending", "warning", _WARNING
        held, sites = len(safety_model.quarantine), len({each.site for each in safety_model.sites})
        parts = [f"{held} file{'s' * (held > 1)} in quarantine"] * bool(held)
        parts += [f"{sites} site{'s' * (sites > 1)} open"] * bool(sites)
        parts += ["On your Wi-Fi"] * bool(self._context and self._context.phone.is_on)
        if not parts:
            return "Protected · no sites open", "good", _SHIELD
        return " · ".join(parts), *(("warning", _WARNING) if held else ("accent", "globe"))
