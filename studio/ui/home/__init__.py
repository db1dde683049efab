"""Home: the idea box, the starters and the creator's games."""
