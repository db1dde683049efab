"""Chats: their stored events, and their turns."""
