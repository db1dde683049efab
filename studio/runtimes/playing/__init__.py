"""What the runtimes share for playing a game: keys, moves, steps, and reading a screen."""
