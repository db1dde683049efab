"""The play-test process. `studio.preview.playtest` starts it, and sees to its sandbox."""
