"""Small games, pictures and sounds to test with."""
