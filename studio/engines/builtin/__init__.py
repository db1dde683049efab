"""The built-in engine: the host's side of the harness."""
