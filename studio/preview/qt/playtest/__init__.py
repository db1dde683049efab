"""The play-test process. It runs only in a sandbox; `studio.preview.playtest` starts it."""
