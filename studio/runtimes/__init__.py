"""What plays a game. `interface` says what a runtime does, and `detect` picks one."""
