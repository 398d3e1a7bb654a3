"""The one error type for what a user can fix."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec

_MOST_CHOICES_LISTED = 40


class MastheadError(ValueError):
    """Bad input. The message names the file, column, row or value, and the flag that fixes it."""


def unknown_name(what: str, name: str, choices: Iterable[str], *, where: str = "") -> MastheadError:
    """An error for a name that is not among `choices`, with the nearest one and the full list."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    listed = [repr(choice) for choice in by_folded.values()]
    if len(listed) > _MOST_CHOICES_LISTED:
        listed[_MOST_CHOICES_LISTED:] = [f"and {len(listed) - _MOST_CHOICES_LISTED} more"]
    place = f" in {where}" if where else ""
    hint = f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
    return MastheadError(
        f"There is no {what} {name!r}{place}.{hint} There are: {', '.join(listed) or 'none'}."
    )


def require_rows(rows: int, name: str) -> None:
    if not rows:
        raise MastheadError(f"There are no rows in {name}.")


def require_extra(extra: str, purpose: str, libraries: Iterable[str]) -> None:
    """Refuse at once, without the cost of importing the libraries."""
    if not all(map(find_spec, libraries)):
        raise missing_extra(extra, purpose)


def missing_extra(extra: str, purpose: str) -> MastheadError:
    """An error for an optional library that is not installed, with the command that installs it."""
    return MastheadError(
        f'{purpose} needs the extra {extra!r}. In Masthead\'s folder, run: pip install ".[{extra}]"'
    )
