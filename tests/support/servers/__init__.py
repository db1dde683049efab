"""Servers of the tests' own, on loopback or on pipes."""
