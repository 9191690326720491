"""Sizes past which input is refused. Each lies far above what data centres really send."""

MB = 1_000_000

RECORD_BYTES = 10 * MB
IDENTIFIER_CHARACTERS = 255
EDMO_CODE = 999_999_999
FINDINGS_PER_RECORD = 200
CSW_ANSWER_BYTES = 100 * MB
VOCABULARY_BYTES = 100 * MB
VOCABULARY_DEPTH = 100
ZIP_MEMBERS = 1_000_000
# CDI records shrink about tenfold in a zip.
ZIP_RATIO = 200
