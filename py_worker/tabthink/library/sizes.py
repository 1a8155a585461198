"""Byte counts in words."""


def in_words(size: int) -> str:
    """Decimal units, as hubs and disks give them: `1.4 GB`, `273 MB`."""
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if (value := size / scale) >= 0.9995:
            return f"{value:.{int(value < 9.95)}f} {unit}"
    return f"{size} bytes"
