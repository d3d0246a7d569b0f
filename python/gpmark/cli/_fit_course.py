"""What `gpmark fit` goes on from: a saved model or a checkpoint."""

import argparse
import secrets
from typing import Any

import gpmark
from gpmark.cli._tasks import Task


def estimator(task: Task, options: argparse.Namespace) -> Any:
    """A new one, or that of `--warm-start`, which keeps the options that are not given again."""
    kind = getattr(gpmark, task.estimator)
    if options.warm_start is None:
        return kind()
    model = gpmark.load(options.warm_start)
    if not isinstance(model, kind):
        raise ValueError(
            f"{options.warm_start} holds a {type(model).__name__}, which is not for {task.name}"
        )
    if (options.max_time, options.max_evaluations) != (None, None):
        model.set_params(max_time=None, max_evaluations=None)
    return model.set_params(warm_start=True)


def seed(model: Any, options: argparse.Namespace) -> Any:
    """By default that of the earlier fit, so that the same rows are held out."""
    if options.seed is not None:
        return options.seed
    if options.checkpoint is not None:
        from gpmark.run._checkpoint import CheckpointFile

        if stored := CheckpointFile(options.checkpoint).stored:
            return stored.seed
    return model.seed_ if model.warm_start else secrets.randbelow(2**32)
