"""The one safe way to read and write in a game's folder, which is untrusted."""
