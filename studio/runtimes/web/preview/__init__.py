"""Serves a game and shows it behind a network fence. Only `qt` imports Qt."""
