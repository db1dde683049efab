"""How checkpoints lie on disk: objects, trees, the log and the cache of file statuses."""
