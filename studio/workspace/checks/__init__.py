"""A game's checks: reading them, running them, and telling what a turn did to them."""
