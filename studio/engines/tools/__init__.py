"""The built-in tools, and the steps that every tool call goes through."""
