"""The play-test of a Godot game. It runs on the host, and gives the probe its orders."""
