"""The user's own loss and functions, checked before a fit."""

from typing import Any, NamedTuple, Self

import numpy as np

from gpmark._functions import OwnFunction, function_names, function_set

PYTHON_LOSS = "custom"
"""What `loss_` and the model file call a loss that is a Python function."""


def loss_name(loss: Any) -> str:
    return PYTHON_LOSS if callable(loss) else str(loss)


def python_loss(loss: Any) -> OwnFunction | None:
    if isinstance(loss, str) and loss == PYTHON_LOSS:
        raise ValueError(
            f"the loss {PYTHON_LOSS!r} stands for a Python function, which a model file does not "
            "hold; give it again with set_params(loss=function)"
        )
    if not callable(loss):
        return None
    function = OwnFunction("loss", 2, loss)
    function.require_row_by_row(np.float64)
    return function


class OwnCode(NamedTuple):
    built_in: tuple[str, ...]
    functions: tuple[OwnFunction, ...] = ()
    loss: OwnFunction | None = None

    @classmethod
    def of(cls, model: Any) -> Self:
        if not model._takes_own_code:
            return cls(function_names(model.functions))
        functions = function_set(model.functions, computed_in=np.float64)
        return cls(
            tuple(one for one in functions if isinstance(one, str)),
            tuple(one for one in functions if isinstance(one, OwnFunction)),
            python_loss(getattr(model, "loss", None)),
        )

    @property
    def in_python(self) -> list[OwnFunction]:
        return [one for one in (self.loss, *self.functions) if one and not one.formula]

    @property
    def settings(self) -> dict[str, Any]:
        """What tells a checkpoint of other code from this one's."""
        code = {one.name: one.formula or one.compute for one in self.functions}
        parts = {"own_functions": code, "loss": self.loss and self.loss.compute}
        return {name: part for name, part in parts.items() if part}

    def require_no_python(self) -> None:
        if self.in_python:
            raise ValueError(
                f"the Python function {self.in_python[0].name!r} cannot be sent to an executor; "
                "write it as a formula, or fit without one"
            )
