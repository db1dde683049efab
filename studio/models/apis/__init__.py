"""One driver for each API that a model is reached through."""
