"""Turns a game into a zip for itch.io or one file: `preparation` checks it, and `writer` saves it."""
