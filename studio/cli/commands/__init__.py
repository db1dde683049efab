"""The commands, one to a file. Each has a `run` that takes the parsed arguments."""
