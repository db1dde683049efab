"""Chooses the engine and the model client for a model choice. Only the chosen ones are imported.

An engine with a loop of its own gets a branch in `engine_for`. Another maker's agent needs none: it
is a driver in external/, which `run_agent` finds by the engine's name.
"""

from studio.base.records.conversation import ModelChoice
from studio.engines.interface import Engine
from studio.engines.model_keys import ModelKeys
from studio.models.interface import Model


def engine_for(choice: ModelChoice) -> Engine:
    if choice.engine == "builtin":
        from studio.engines.builtin.engine import run_builtin

        return run_builtin
    from studio.engines.external.run import run_agent

    return run_agent


async def model_for(choice: ModelChoice, keys: ModelKeys) -> Model:
    """Open the model that the studio itself talks to. The caller closes it."""
    if choice.signed_in:
        from studio.engines.external.agent_model import AgentModel

        return AgentModel(choice)
    from studio.models.connect import open_model

    return open_model(choice, await keys.get(choice.provider, choice.base_url))
