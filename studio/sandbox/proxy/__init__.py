"""The filtering proxy, the only way out of a sandbox; and the way in, for exposed ports."""
