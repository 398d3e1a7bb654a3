"""Recipe `cnn-lstm`, after the People's Daily Online study: convolutions over word vectors, under an LSTM."""

from dataclasses import dataclass

from masthead.archive.executor import Work
from masthead.evaluation.splits import Rows
from masthead.learners.neural.network import Shape
from masthead.tasks.predictors.text_network import TextNetwork
from masthead.tasks.recipes.committee import warn_of_facts
from masthead.tasks.recipes.networks import Course, NetworkSettings
from masthead.tasks.recipes.recipe import Examples, Fit, Recipe, setting

WATCHED_SHARE = 0.08


@dataclass(frozen=True)
class Settings(NetworkSettings):
    widest: int = setting(3, "There is a convolution for each width up to this many words", within=(1, 9))
    filters: int = setting(48, "Of each convolution", within=(1, 1024))
    units: int = setting(96, "Of the LSTM", within=(1, 2048))

    def shape(self, classes: int) -> Shape:
        return Shape((classes,), self.units, windows=tuple(range(1, self.widest + 1)), filters=self.filters)


def prepare(examples: Examples, settings: Settings, work: Work) -> Fit:
    warn_of_facts("cnn-lstm", examples)
    course = Course.of("cnn-lstm", examples, settings, work)

    def fit(rows: Rows) -> TextNetwork:
        return course.network(settings.shape(examples.width), *course.cut(rows, WATCHED_SHARE, work), work)

    return fit


RECIPE = Recipe(
    "cnn-lstm",
    "word2vec vectors, convolutions of several widths and an LSTM (the People's Daily Online study).",
    Settings,
    prepare,
    search={"rate": (0.001, 0.003, 0.01), "dropout": (0.1, 0.3, 0.5), "epochs": (5, 12)},
)
