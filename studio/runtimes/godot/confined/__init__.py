"""What runs inside the sandbox beside Godot. It uses the standard library alone."""
