"""Playpen Studio. The public Python API is `studio.sandbox`; everything else may change."""

__version__ = "0.1.0"
