"""Keeps a game free of files that would run code outside the sandbox."""
