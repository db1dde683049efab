"""Signs other makers' agents in with the creator's own subscription."""
