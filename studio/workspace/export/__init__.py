"""Turns a game into a zip for itch.io: `preparation` checks it, and `zip_writer` saves it."""
