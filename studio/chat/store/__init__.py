"""Stores chats and their events."""
