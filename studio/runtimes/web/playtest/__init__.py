"""The play-test of a browser game. `runner` orders it, and `browser` runs in the player."""
