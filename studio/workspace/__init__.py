"""One open game: its lock, its sandbox, its assets and its tweaks."""
