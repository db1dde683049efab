"""Servers and other helpers that the tests share."""
