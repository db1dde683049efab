"""Written instructions that a model applies to what goes into and comes out of a turn."""

from studio.guard.guardrails.index import Guardrail, Mode, Stage, read_guardrails
from studio.guard.guardrails.stages import Guardrails, Outcome

__all__ = ["Guardrail", "Guardrails", "Mode", "Outcome", "Stage", "load_guardrails"]


def load_guardrails() -> Guardrails:
    """Raises StudioError if any entry is bad, even one that is off."""
    return Guardrails(read_guardrails())
