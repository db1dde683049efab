"""Plays a browser game in a process of its own. `runner` starts it, and `browser` runs in it.

This module imports nothing: that process loads it before it can find any library.
"""
