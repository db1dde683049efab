"""The creator's own edits of a game's text files: reading, saving, and what is not saved yet."""
