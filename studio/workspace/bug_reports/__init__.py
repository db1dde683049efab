"""Bug reports: replays what the creator played, and puts the report into words."""
