"""Talks to npm registries, for the browser runtime and for installing coding agents."""
