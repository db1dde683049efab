"""The groups of fields that the pages of Settings are made of."""
