"""A game that the creator plays: its run, and the scripts that work inside it. No Qt."""
