"""Finds what this machine lacks, and mends it when the creator says so."""
