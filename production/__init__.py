"""Published records, their history and the change log."""
