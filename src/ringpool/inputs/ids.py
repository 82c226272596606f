"""Names that are safe in any path, on any disk."""

import hashlib
import json
import re
import unicodedata
from functools import cache


@cache
def safe_id(*labels: str) -> str:
    """A readable form of the labels, then a hash that tells apart what that form merges."""
    digest = hashlib.sha256(json.dumps(labels).encode()).hexdigest()[:8]
    return "-".join([*filter(None, map(_readable, labels)), digest])


def spell_greek(text: str) -> str:
    """Greek letters by their names, as in ``beta Pic``."""
    return re.sub(r"[\u0391-\u03a1\u03a3-\u03a9\u03b1-\u03c9]", _letter_name, text)


def _letter_name(letter: re.Match[str]) -> str:
    return unicodedata.name(letter[0]).split()[-1].lower().replace("lamda", "lambda")


def _readable(label: str) -> str:
    spelt = spell_greek(unicodedata.normalize("NFKD", label[:100])).replace("+", "p")
    unaccented = re.sub(r"[\u0300-\u036f]", "", spelt)
    return re.sub(r"[^A-Za-z0-9-]+", "_", unaccented)[:32].strip("_-")
