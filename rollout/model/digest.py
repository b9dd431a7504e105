"""Short, stable names. They are stored in status and name Jobs, so the formula must not change."""

import hashlib


def digest(*parts: object) -> str:
    return hashlib.sha256("\n".join(map(str, parts)).encode()).hexdigest()[:10]
