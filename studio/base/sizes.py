"""A number of bytes in words, so that one file has one size wherever it is shown."""


def size_words(size: int) -> str:
    """Put a size into words, in powers of 1,000 as most file managers count."""
    for unit, length in (("GB", 10**9), ("MB", 10**6), ("kB", 1000)):
        if size >= length - length // 20_000:  # Or the next unit down would round to 1,000.
            return f"{size / length:,.1f}".removesuffix(".0") + f" {unit}"
    return f"{size} byte{'s' * (size != 1)}"
