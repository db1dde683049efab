"""Games on disk: the library, new games and starters."""
