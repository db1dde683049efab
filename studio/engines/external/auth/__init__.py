"""Runs the logins of other makers' agents."""
