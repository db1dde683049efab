"""The Levels tab."""
