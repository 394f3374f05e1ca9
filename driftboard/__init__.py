"""What a user touches: the command line, and `import driftboard`. See docs/python.md."""

from baselines.methods import METHODS
from driftboard.notebook import baseline, check, score
from scoring.problems import Refusal

__all__ = ["METHODS", "Refusal", "baseline", "check", "score"]
