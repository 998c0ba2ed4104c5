"""Numbers in sentences."""


def count(number: int, noun: str, plural: str | None = None) -> str:
    """
    >>> count(1, "fact"), count(1200, "entity", "entities")
    ('1 fact', '1,200 entities')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
