"""The dialogs in which the creator makes a sound or a picture for the game."""
