"""What every package shares: the record model, vocabularies, providers, tables and settings."""
