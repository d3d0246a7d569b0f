"""What the estimators of a number share."""

from dataclasses import dataclass
from typing import Literal

from gpmark.estimators._base import SymbolicModel


@dataclass(kw_only=True, eq=False, repr=False)
class NumericModel(SymbolicModel):
    loss: Literal["squared", "absolute"] = "squared"
    """The error whose mean is minimised."""

    def _checked_loss(self) -> str:
        return str(self.loss)
