"""What is open, blocked and in quarantine for a game, and the creator's answers to that."""
