"""Godot 4 as a runtime. Godot only ever runs confined, and on a working copy of the game."""

CHECK_SUFFIX = ".check.gd"
