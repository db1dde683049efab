"""Decides what a run may read and write."""
