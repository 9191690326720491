"""Bytes in; a record and its findings out. No database, no network."""
