"""The code of the picture worker's process. The studio's own process never imports it."""
