"""Tries the whole studio on this computer, with a scripted model and a throw-away game."""
