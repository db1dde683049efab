"""The Console's lines, and the commands that the creator runs there."""
