"""Fast tree-based genetic programming with genetic markers."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from gpmark._core import Program as Program
from gpmark._core import Tree as Tree
from gpmark._core import __version__ as __version__
from gpmark._core import marker_density as marker_density
from gpmark._core import vector_path as vector_path
from gpmark._functions import Primitive as Primitive
from gpmark._functions import progn as progn
from gpmark._trees import Node as Node
from gpmark._trees import evaluate as evaluate
from gpmark.run._population import Population as Population

if TYPE_CHECKING:
    from gpmark import algorithms as algorithms
    from gpmark import datasets as datasets
    from gpmark import diversity as diversity
    from gpmark import estimators as estimators
    from gpmark import experiments as experiments
    from gpmark import formulas as formulas
    from gpmark import plots as plots
    from gpmark import problems as problems
    from gpmark.algorithms import *  # noqa: F403
    from gpmark.diversity import ItemSimilarity as ItemSimilarity
    from gpmark.estimators import ODEIdentifier as ODEIdentifier
    from gpmark.estimators import SymbolicClassifier as SymbolicClassifier
    from gpmark.estimators import SymbolicRegressor as SymbolicRegressor
    from gpmark.estimators import SystemIdentifier as SystemIdentifier
    from gpmark.estimators import load as load
    from gpmark.experiments import Experiment as Experiment
    from gpmark.experiments import Grid as Grid
    from gpmark.experiments import Results as Results
    from gpmark.io._tables import read_table as read_table
    from gpmark.run._evolve import evolve as evolve
    from gpmark.run._generator import TreeGenerator as TreeGenerator
    from gpmark.run._result import Interrupted as Interrupted
    from gpmark.run._result import Result as Result
    from gpmark.run._run import Run as Run
else:
    # The names above load on first use, as some take far longer to import than NumPy. Type
    # checkers do not see this branch, or they would accept any misspelt name.
    _LOADED = (
        "Node",
        "Population",
        "Primitive",
        "Program",
        "Tree",
        "evaluate",
        "marker_density",
        "progn",
        "vector_path",
    )
    _MODULES = (
        "algorithms",
        "datasets",
        "diversity",
        "estimators",
        "experiments",
        "formulas",
        "plots",
        "problems",
    )
    _HOMES = {
        "evolve": "run._evolve",
        "TreeGenerator": "run._generator",
        "Run": "run._run",
        "ODEIdentifier": "estimators",
        "read_table": "io._tables",
        "ItemSimilarity": "diversity",
        **dict.fromkeys(("Interrupted", "Result"), "run._result"),
        **dict.fromkeys(("Experiment", "Grid", "Results"), "experiments"),
        **dict.fromkeys(
            ("SymbolicClassifier", "SymbolicRegressor", "SystemIdentifier", "load"), "estimators"
        ),
    }

    def __getattr__(name: str) -> object:
        if name in _MODULES:
            value = _import_module(f"gpmark.{name}")
        elif name in _HOMES:
            value = getattr(_import_module(f"gpmark.{_HOMES[name]}"), name)
        elif name[:1].isupper() and name in __getattr__("algorithms").__all__:
            value = getattr(__getattr__("algorithms"), name)
        elif name == "__all__":
            value = sorted([*_LOADED, *_MODULES, *_HOMES, *__getattr__("algorithms").__all__])
        else:
            raise AttributeError(f"module 'gpmark' has no attribute {name!r}")
        globals()[name] = value
        return value

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]
