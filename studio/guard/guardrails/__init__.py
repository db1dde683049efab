"""Written instructions that a model applies to what goes into and comes out of a turn."""

from studio.guard.guardrails.index import Guardrail, Mode, Stage, read_guardrails
from studio.guard.guardrails.stages import GuardrailOutcome, Guardrails

__all__ = ["Guardrail", "GuardrailOutcome", "Guardrails", "Mode", "Stage", "load_guardrails"]


def load_guardrails() -> Guardrails:
    """Read the guardrails. Raises StudioError if any entry is bad, even one that is off."""
    return Guardrails(read_guardrails())
