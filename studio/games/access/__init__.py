"""What a game's processes may reach, and the record of what they were refused."""
