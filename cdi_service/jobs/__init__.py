"""Work that runs unattended: harvests, promotion, vocabularies and mail."""
