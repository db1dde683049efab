"""Types and locations that every other part shares."""
