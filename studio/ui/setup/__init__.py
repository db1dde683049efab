"""Connects a model, and mends what this computer lacks."""
