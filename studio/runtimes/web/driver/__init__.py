"""Drives a game in a browser tab, on a clock that stands still between steps. It needs Qt."""
