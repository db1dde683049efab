"""The things that this computer may lack. `setup` checks and mends each."""

from typing import Literal

Need = Literal[
    "window", "preview", "sandbox", "node", "model", "agent", "keyring", "games", "settings"
]
"""Each problem blocks only what has this need."""
