"""Model providers and the key store."""
