"""The Safety tab."""
