"""Opens, migrates and salvages the studio's SQLite files."""
