"""Wording that many messages share."""

from collections.abc import Iterable


def joined(items: Iterable[object], most: int = 20) -> str:
    """The items between commas. Those beyond the first `most` are only counted."""
    texts = list(map(str, items))
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest
