"""What a host's name tells of it."""

import re

_NEARBY = re.compile(
    r"(([\w.-]+\.)?(localhost|home\.arpa)|[\w.-]+\.(local|lan|internal)|[\d.]+|\[.*\])(:\d+)?(/|$)|[\w-]+:\d+(/|$)",
    re.IGNORECASE,
)


def is_nearby(address: str) -> bool:
    """Whether an address with no scheme names a machine by a number or a local name, which has no certificate."""
    return _NEARBY.match(address) is not None


def with_scheme(address: str) -> str:
    return address if "://" in address else ("http://" if is_nearby(address) else "https://") + address
