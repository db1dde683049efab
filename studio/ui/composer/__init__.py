"""The box in which the creator writes a message."""
