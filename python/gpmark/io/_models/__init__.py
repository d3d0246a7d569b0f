"""Fitted formulas: their file and their predictions.

Nothing here imports scikit-learn, which takes twice as long to load as all else that
`gpmark predict` needs.
"""

from gpmark.io._models._file import MAX_LAG, ModelFile, naming_damage
from gpmark.io._models._front import Front, Member
from gpmark.io._models._predictor import Predictor, log_probabilities

__all__ = [
    "MAX_LAG",
    "Front",
    "Member",
    "ModelFile",
    "Predictor",
    "log_probabilities",
    "naming_damage",
]
