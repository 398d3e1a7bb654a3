"""The first step of jobs that read stories: settling which column is what, aloud."""

from collections.abc import Collection

from masthead import notes
from masthead.archive.parts import Parts
from masthead.archive.roles import describe_roles, guess_roles
from masthead.archive.table import Archive
from masthead.errors import require_rows
from masthead.features.stories import StoryReader
from masthead.tasks.options import Options, given_roles, listed


def story_reader(
    source: Archive | Parts,
    options: Options,
    needed: Collection[str],
    reserved: Collection[str] = (),
    features: Collection[str] = (),
) -> StoryReader:
    """A reader of those `needed` roles that the archive has. `reserved` columns get no role."""
    archive, rows = (source.sample, source.rows) if isinstance(source, Parts) else (source, len(source.frame))
    require_rows(rows, archive.name)
    roles = guess_roles(
        archive, given_roles(options), reserved=reserved, ignore=listed(options.get("ignore"))
    )
    reader = StoryReader.of(archive, roles, needed, features)
    added = "".join(f", feature: {name}" for name in reader.features)
    notes.tell(f"Read {notes.counted(rows, 'row')}. Using {describe_roles(reader.roles)}{added}.")
    return reader.for_parts(source, options.get("date_format")) if isinstance(source, Parts) else reader
