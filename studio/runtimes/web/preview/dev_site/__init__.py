"""Shows a game through its own dev server, which runs in the sandbox and is untrusted."""
