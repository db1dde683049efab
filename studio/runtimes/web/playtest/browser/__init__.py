"""The play-test process. `playtest.process` starts it, and sees to its sandbox."""
