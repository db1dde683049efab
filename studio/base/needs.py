"""The things that this computer may lack. `setup` checks and mends each."""

from typing import Literal

Need = Literal[
    "window", "preview", "sandbox", "node", "model", "agent", "keyring", "games", "settings",
    "godot", "godot_templates",
]  # fmt: skip
"""Each problem blocks only what has this need."""
ON_DEMAND: tuple[Need, ...] = ("godot", "godot_templates")
"""These are probed only for a game that has them. Most creators never lack them."""
