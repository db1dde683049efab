"""Changes to an asset that a game already has: its name, its content, its frames and its use."""
