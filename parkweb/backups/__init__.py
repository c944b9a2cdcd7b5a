"""Backups that fit either database and either store of files."""
