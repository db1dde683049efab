"""Saves what a run can change beyond its own game: other games, folders and single files."""
