"""The things that this computer may lack. `setup` checks and mends each."""

from typing import Literal

Need = Literal[
    "window", "preview", "sandbox", "node", "model", "agent", "keyring", "games", "settings",
    "godot", "godot_templates", "butler",
]  # fmt: skip
"""Each problem blocks only what has this need."""
ON_DEMAND: tuple[Need, ...] = ("godot", "godot_templates", "butler")
"""These are probed only for a game or a task that has them. Most creators never lack them."""
