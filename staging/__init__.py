"""Batches: intake, ledger, review, promotion and roll-back."""
