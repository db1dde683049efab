"""The tester: a fresh context that plays a frozen copy of the game, and judges it."""
