"""The Tweaks panel."""
