import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from masthead.archive.table import Archive
from masthead.features.stories import StoryReader

PIECES = st.sampled_from(["nan", "NULL", "n/a", "<NA>", "None", " ", "\n", "\x1c", "\u3000", "goal", "猫"])
TEXTS = st.none() | st.lists(PIECES, max_size=3).map("".join)


@given(TEXTS, TEXTS, st.sampled_from([("title",), ("title", "text")]))
def test_a_story_reads_the_same_alone_as_among_others(title, text, roles):
    frame = pl.DataFrame({"title": [title, "a"], "text": [text, "b"]})
    reader = StoryReader({role: role for role in roles}, dict.fromkeys(roles, "plain"))
    alone, among = (reader.read(Archive(rows, "")) for rows in (frame.head(1), frame))
    assert (alone.schema, alone.rows()) == (among.schema, among.head(1).rows())
