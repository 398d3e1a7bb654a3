"""Recipe `best`: a pretrained encoder, blended with the task's `fast` recipe."""

from dataclasses import dataclass
from importlib import import_module

from masthead.archive.executor import Work
from masthead.features.encoder import FEWEST_TOKENS, MOST_TOKENS, Encoder
from masthead.features.encoder_files import USUAL_ENCODER
from masthead.tasks.recipes.recipe import Examples, Fit, Recipe, setting


@dataclass(frozen=True)
class Settings:
    encoder: str = setting(USUAL_ENCODER, "A folder, or NAME[@REVISION] on the Hugging Face hub")
    tokens: int = setting(
        128, "How many of a text's first tokens it reads", within=(FEWEST_TOKENS, MOST_TOKENS)
    )
    int8: bool = setting(True, "Multiply in int8, on a CPU that is built for it")
    share: float | None = setting(
        None, "The encoder's share in a label's score; by default learnt", kind=float, within=(0, 1)
    )
    penalty: float = setting(2.0, "Of the ridge on the encoder's vectors", within=(1e-3, 1e6))
    shortcut: float = setting(
        0.002, "The share of topics that may change by not encoding where fast is sure", within=(0, 1)
    )


def prepare(examples: Examples, settings: Settings, work: Work) -> Fit:
    encoder = Encoder.named(settings.encoder, settings.tokens, int8=settings.int8)
    # Only now is torch known to be there.
    blend = import_module(f"{__name__}_{'count' if examples.task.name == 'count' else 'labels'}")
    fit: Fit = blend.prepare(examples, encoder, settings, work)
    return fit


RECIPE = Recipe(
    "best",
    "A pretrained multilingual encoder, blended with fast. Needs the extra deep, and downloads 480 MB.",
    Settings,
    prepare,
    search={"penalty": (0.5, 2.0, 8.0, 32.0)},
    several_labels=True,
)
