"""What a run takes in: it judges each story new, known or too old, and keeps the tally."""

from collections import Counter
from dataclasses import dataclass

from masthead import notes
from masthead.crawl.documents import reason_of
from masthead.crawl.journal import Journal, Row
from masthead.crawl.store import Store
from masthead.crawl.story import Story, is_web
from masthead.crawl.times import is_before, stamp
from masthead.errors import MastheadError

_FATES = {"refreshed": "refreshed", "known": "already there", "old": "before --since", "failed": "skipped"}


@dataclass(frozen=True)
class Wanted:
    limit: int | None = None
    since: str | None = None
    refresh: bool = False


class Harvest:
    def __init__(self, store: Store, journal: Journal, wanted: Wanted) -> None:
        self.wanted = wanted
        self.known = store.known()
        self.tally: Counter[str] = Counter()
        """Stories by their fate: `added`, `refreshed`, `known`, `old` or `failed`."""
        self.matched: Counter[str] = Counter()
        """In how many of the `pages_read` each column's selector found a value."""
        self.pages_read = 0
        self.first_failure = ""
        self.visited: set[int] = set()
        """Rows that this run has added or brought up to date."""
        self._store = store
        self._journal = journal
        for row in journal.rows(is_new=True):
            if self.known.find(row) is None:
                self.known.add(row)
                self.tally["added"] += 1
        if self.tally:
            notes.tell(
                f"Resuming with {notes.counted(self.tally['added'], 'story', 'stories')} from last time."
            )

    @property
    def is_full(self) -> bool:
        return self.wanted.limit is not None and self.tally["added"] >= self.wanted.limit

    def is_old(self, time: str | None) -> bool:
        """Whether something of this time is left out by `since`, which is then counted."""
        is_old = is_before(time, self.wanted.since)
        self.tally["old"] += is_old
        return is_old

    def take(self, story: Story, *, is_page: bool, saved: str | None = None) -> None:
        """`saved` is when the story's file was written: its count is as of then."""
        row: Row = story.row() | {"is_page": is_page}
        time = row["time"]
        row["collected"] = stamp() if saved is None or is_before(saved, time) else saved
        self.pages_read += is_page
        self.matched.update(story.selected.keys())
        if self.is_old(time):
            return
        if is_page and self.known.has_borrowed_url(row):
            row["url"] = story.origin if is_web(story.origin) else None
        if (place := self.known.find(row)) is None:
            try:
                self._store.refuse_oversize(row)
            except MastheadError as error:
                self.fail(story.url or story.origin, error)
                return
            self._journal.add(row, is_new=True)
            self.visited.add(self.known.add(row))
            self.tally["added"] += 1
        elif self.wanted.refresh and row["comments"] is not None and place not in self.visited:
            self._journal.add(row, is_new=False)
            self.visited.add(place)
            self.tally["refreshed"] += 1
        else:
            self.tally["known"] += 1

    def fail(self, name: str, error: Exception | str) -> None:
        self.tally["failed"] += 1
        message = f"Skipped {name[:300]}: {error if isinstance(error, str) else reason_of(error)}."
        # Addresses come from strangers, and must not steer the terminal.
        message = "".join(letter if letter.isprintable() else " " for letter in message)
        self.first_failure = self.first_failure or message
        notes.warn(message)

    def summary(self) -> str:
        others = [f"{self.tally[fate]:,} {words}" for fate, words in _FATES.items() if self.tally[fate]]
        return ", ".join([f"Added {notes.counted(self.tally['added'], 'story', 'stories')}", *others]) + "."
