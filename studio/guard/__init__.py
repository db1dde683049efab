"""Decides what to open and when to ask. It is no boundary: the sandbox is."""
