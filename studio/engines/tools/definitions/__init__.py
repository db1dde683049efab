"""The built-in tools, one to a file."""
