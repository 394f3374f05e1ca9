"""The kinds of answer: a label or a grade for a word, and senses or a label for a usage."""

from scoring.kinds.base import Kind
from scoring.kinds.grade import GRADE
from scoring.kinds.label import LABEL
from scoring.kinds.senses import SENSES
from scoring.kinds.usage_label import USAGE_LABEL

KINDS: dict[str, Kind] = {kind.name: kind for kind in (LABEL, GRADE, SENSES, USAGE_LABEL)}

__all__ = ["GRADE", "KINDS", "LABEL", "SENSES", "USAGE_LABEL", "Kind"]
