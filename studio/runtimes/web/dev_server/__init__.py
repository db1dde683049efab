"""Plays a game that has scripts of its own: through its dev server, or from a fresh build."""
