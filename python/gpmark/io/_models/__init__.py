"""Fitted formulas: their file and their predictions.

Nothing here imports scikit-learn, which takes twice as long to load as all else that
`gpmark predict` needs.
"""

from gpmark.io._models._file import ModelFile as ModelFile
from gpmark.io._models._file import naming_damage as naming_damage
from gpmark.io._models._front import Front as Front
from gpmark.io._models._front import Member as Member
from gpmark.io._models._predictor import Predictor as Predictor
from gpmark.io._models._predictor import log_probabilities as log_probabilities
