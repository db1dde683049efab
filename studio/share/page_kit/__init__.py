"""The pictures and words for a game's page on a games site."""
