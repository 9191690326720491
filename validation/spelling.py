"""What a mistyped word was probably meant to be."""

from collections.abc import Iterable


def closest(word: str, choices: Iterable[str], least: int = 75) -> str | None:
    """The most similar choice, in any letter case, if it is at least `least` per cent alike."""
    from rapidfuzz import fuzz, process

    match = process.extractOne(word[:200], list(choices), scorer=fuzz.ratio, processor=str.casefold, score_cutoff=least)
    return match[0] if match else None


def similarity(a: str, b: str) -> float:
    """In per cent. A phrase is much like a longer one that holds it."""
    from rapidfuzz import fuzz

    return fuzz.WRatio(a, b)
