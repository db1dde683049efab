"""The chat: its messages, steps and cards."""
