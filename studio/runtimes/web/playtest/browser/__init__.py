"""The play-test process. `studio.runtimes.web.playtest` starts it, and sees to its sandbox."""
