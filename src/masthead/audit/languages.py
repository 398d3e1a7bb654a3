"""Which languages the texts are in."""

from collections import Counter
from collections.abc import Iterator

from masthead.audit.finding import Finding, some_of
from masthead.audit.subject import Subject
from masthead.text.language import UNKNOWN, detect_language, language_of

_SAMPLE = 300
_OPENING = 400
_LEAST_SHARE = 0.03
_FEWEST = 4


def shares(subject: Subject) -> dict[str, float]:
    """Each language's share of the sampled texts that can be told, commonest first."""
    texts = subject.texts.gather(subject.sample(subject.texts.is_not_null(), _SAMPLE)).str.head(_OPENING)
    votes = Counter(code for code in map(_language, texts) if code != UNKNOWN)
    least = max(_FEWEST, _LEAST_SHARE * votes.total())
    found = {code: count / votes.total() for code, count in votes.most_common() if count >= least}
    if not found and (main := detect_language(texts)) != UNKNOWN:
        return {main: 1.0}
    return found


def _language(text: str) -> str:
    """A short text is easily mistaken, so both its halves must agree."""
    first, second = text[: len(text) // 2], text[len(text) // 2 :]
    worded = all(any(map(str.isalpha, half)) for half in (first, second))
    return code if worded and (code := language_of(first)) == language_of(second) else UNKNOWN


def find(languages: dict[str, float]) -> Iterator[Finding]:
    if len(languages) > 1:
        mix = some_of(f"{code} (about {share:.0%})" for code, share in languages.items())
        yield Finding(
            "language",
            "note",
            f"The texts are in several languages: {mix}.",
            "One model can learn them all, but little carries over: give each language enough rows.",
        )
