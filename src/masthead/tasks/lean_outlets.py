"""One name for an outlet, however it is written: `https://www.foxnews.com/` is `Fox News`."""

import re
import unicodedata

import polars as pl

from masthead.archive.cells import is_missing
from masthead.archive.flat import flat_column

_ADDRESS = re.compile(r"(?:[a-z]+://)?(?:www\d?\.)?((?:[\w-]+\.)+[a-z]{2,})(?:[:/?#]\S*)?")
_ENDING = re.compile(r"(?:\.(?:co|com|org|net|gov|ac|go))?\.[a-z]+$")
_EDITION = re.compile(r"^(?:m|mobile|amp|edition|news)\.(?=.)")


def outlet_key(name: str) -> str:
    """Its letters and digits, without case, accents, a leading `The`, or what only an address has."""
    name = name.strip().casefold()
    if address := _ADDRESS.fullmatch(name):
        name = _EDITION.sub("", _ENDING.sub("", address[1]))
    plain = unicodedata.normalize("NFKD", name.replace("&", "and"))
    letters = re.sub(r"[\W_]", "", plain) if plain.isascii() else _letters(plain)
    return letters.removeprefix("the") or letters or name


def _letters(text: str) -> str:
    """Marks other than Latin accents stay, since Thai and Hindi spell their vowels with them."""
    return "".join(
        each for each in text if unicodedata.category(each)[0] in "LNM" and not "\u0300" <= each <= "\u036f"
    )


def outlet_names(outlets: pl.Series) -> pl.Series:
    """The cells as texts, null where there is no name."""
    names = flat_column(outlets).cast(pl.String)
    return names.set(is_missing(names), None)


def outlet_keys(outlets: pl.Series) -> pl.Series:
    """Each row's `outlet_key`, or null."""
    names = outlet_names(outlets)
    keys = {name: outlet_key(name) for name in names.drop_nulls().unique()}
    return names.replace_strict(keys, default=None, return_dtype=pl.String)


def outlets_of(stories: pl.DataFrame) -> pl.Series:
    """Each story's key; an empty one where its outlet is unknown."""
    if "outlet" not in stories:
        return pl.repeat("", len(stories), eager=True).rename("outlet")
    return outlet_keys(stories["outlet"]).fill_null("")
