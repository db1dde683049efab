"""The player: a process with a browser of its own, which runs play-tests, checks and steps of play.

This module imports nothing: that process loads it before it can find any library.
"""
