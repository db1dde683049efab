"""Drives an agent through one turn."""
