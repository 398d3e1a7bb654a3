"""Which language an archive is in, and its stop words and lemmas."""

import functools
import re
from collections import Counter
from collections.abc import Callable
from importlib.util import find_spec

import polars as pl

from masthead import notes
from masthead.errors import MastheadError, missing_extra

UNKNOWN = "und"
"""The ISO 639 code of a language that could not be told."""
NO_LEMMAS, SIMPLEMMA, LEMMAGEN = LEMMATISERS = ("none", "simplemma", "lemmagen")

_SAMPLE_TEXTS = 200
_SAMPLE_CHARACTERS = 400
# Varieties and three-letter codes, under the code that stop words and lemmas are listed by.
_SAME_TOOLS = {"wuu": "zh", "yue": "zh", "ary": "ar", "arz": "ar", "nb": "no", "pcm": "en", "zxx": UNKNOWN}
_SIMPLEMMA_CODES = {"no": "nb", "hr": "hbs", "sr": "hbs", "bs": "hbs"}


def choose_language(texts: pl.Series, given: str | None = None) -> str:
    """The user's `--language`, else the one that most of the texts are in, which is said aloud."""
    if given is not None:
        return read_language(given)
    language = detect_language(texts)
    if language != UNKNOWN:
        notes.tell(f"Taking the language as {language!r}. If it is another, pass --language.")
    return language


def read_language(typed: str) -> str:
    """`sl` for `SL` or `sl-SI`."""
    code = re.split("[-_]", typed.strip().lower())[0]
    code = _SAME_TOOLS.get(code, code)
    if code == UNKNOWN or code in _simplemma_languages() or stop_words(code):
        return code
    import py3langid

    if code not in dict(py3langid.rank("")):
        raise MastheadError(
            f"--language takes an ISO 639 code such as en, sl or zh, and {typed!r} is not one that is known "
            f"here. With --language {UNKNOWN}, words are split with no stop words or lemmas."
        )
    return code


def detect_language(texts: pl.Series) -> str:
    """A vote among texts from all over the archive, in which a longer text counts for more."""
    texts = texts.drop_nulls()
    sample = texts.gather_every(max(len(texts) // _SAMPLE_TEXTS, 1)).str.head(_SAMPLE_CHARACTERS)
    votes: Counter[str] = Counter()
    for text in sample.filter(sample.str.contains(r"\p{L}")):
        votes[language_of(text)] += len(text)
    return votes.most_common(1)[0][0] if votes else UNKNOWN


def language_of(text: str) -> str:
    import py3langid

    code: str = py3langid.classify(text)[0]
    return _SAME_TOOLS.get(code, code)


@functools.cache
def stop_words(language: str) -> frozenset[str]:
    """Empty for a language without a list. The lists are long: the English one has *right* and *not*."""
    import stopwordsiso

    return frozenset(stopwordsiso.stopwords(language))


def best_lemmatiser(language: str) -> str:
    """Which of `LEMMATISERS` serves this language on this machine."""
    if language == "sl" and find_spec("lemmagen3"):
        return LEMMAGEN
    return SIMPLEMMA if _SIMPLEMMA_CODES.get(language, language) in _simplemma_languages() else NO_LEMMAS


def load_lemmatiser(name: str, language: str) -> Callable[[str], str]:
    """A function from a word to its lemma. No other stands in for a missing one: its lemmas would differ."""
    if name == NO_LEMMAS:
        return str
    if name == SIMPLEMMA:
        import simplemma

        return functools.partial(simplemma.lemmatize, lang=_SIMPLEMMA_CODES.get(language, language))
    try:
        from lemmagen3 import Lemmatizer
    except ImportError:
        raise missing_extra("slovene", "A model that was trained with LemmaGen") from None
    lemmatise: Callable[[str], str] = Lemmatizer(language).lemmatize
    return lemmatise


def _simplemma_languages() -> frozenset[str]:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    return SUPPORTED_LANGUAGES
