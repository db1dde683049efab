"""The long run behind "Keep improving": rounds of building and testing, within a budget."""
