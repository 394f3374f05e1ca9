"""A file that travels in a form from a preview to its confirmation, so that nothing is stored in between."""

import base64
from typing import Any

from django.core import signing

from scoring.problems import Refusal


def carry(file: tuple[bytes, str], *facts: Any) -> str:
    return signing.dumps([base64.b64encode(file[0]).decode(), file[1], *facts], salt=__name__, compress=True)


def carried(text: str) -> tuple[tuple[bytes, str], list[Any]]:
    try:
        data, name, *facts = signing.loads(text, salt=__name__)
    except signing.BadSignature:
        raise Refusal("This page has expired. Upload your file again.") from None
    return (base64.b64decode(data), name), facts
