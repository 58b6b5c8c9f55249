"""The index folder and the SQLite files in it."""
