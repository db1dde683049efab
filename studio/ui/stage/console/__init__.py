"""The Console tab."""
