"""The cards that the chat shows, one kind to a file."""
