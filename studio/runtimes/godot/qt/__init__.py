"""The widget in which a Godot game is played."""
