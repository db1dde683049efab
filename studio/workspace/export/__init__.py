"""Turns a game into a zip or one file: `preparation` checks it, and `writer` saves it."""
