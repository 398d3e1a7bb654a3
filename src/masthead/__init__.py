"""Understand news and its readers from a publisher's own archive.

Names are imported on first use, so that `import masthead` and `masthead --help` cost nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from masthead.errors import MastheadError as MastheadError
    from masthead.evaluation.result import Evaluation as Evaluation
    from masthead.jobs.check import check as check
    from masthead.jobs.collect import collect as collect
    from masthead.jobs.compare import compare as compare
    from masthead.jobs.dedup import dedup as dedup
    from masthead.jobs.demo import demo as demo
    from masthead.jobs.evaluate import evaluate as evaluate
    from masthead.jobs.hashtags import hashtags as hashtags
    from masthead.jobs.portraits import portraits as portraits
    from masthead.jobs.predict import predict as predict
    from masthead.jobs.recipes import recipes as recipes
    from masthead.jobs.recommend import recommend as recommend
    from masthead.jobs.text_classifier import TextClassifier as TextClassifier
    from masthead.jobs.train import train as train
    from masthead.jobs.words import words as words
    from masthead.tasks.model import Model as Model
    from masthead.tasks.model import load as load

__version__ = "0.1.0"

_MODULES = {
    "Evaluation": "evaluation.result",
    "MastheadError": "errors",
    "Model": "tasks.model",
    "TextClassifier": "jobs.text_classifier",
    "check": "jobs.check",
    "collect": "jobs.collect",
    "compare": "jobs.compare",
    "dedup": "jobs.dedup",
    "demo": "jobs.demo",
    "evaluate": "jobs.evaluate",
    "hashtags": "jobs.hashtags",
    "load": "tasks.model",
    "portraits": "jobs.portraits",
    "predict": "jobs.predict",
    "recipes": "jobs.recipes",
    "recommend": "jobs.recommend",
    "train": "jobs.train",
    "words": "jobs.words",
}
__all__ = [*_MODULES]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
