"""The parts of the preview that need Qt. Importing this package loads nothing."""
