import numpy as np

from masthead.features.vocabulary import FIRST_KNOWN, Vocabulary


def test_terms_are_numbered_as_first_seen_while_the_table_grows():
    random = np.random.default_rng(0)
    pool = random.integers(2**64, size=5000, dtype=np.uint64)
    vocabulary, numbers = Vocabulary(), {}
    for size in (0, 1, 7, 300, 9000, 2):
        terms = random.choice(pool, size)
        expected = [numbers.setdefault(term, FIRST_KNOWN + len(numbers)) for term in terms.tolist()]
        assert vocabulary.add(terms).tolist() == expected
    assert vocabulary.terms[FIRST_KNOWN:].tolist() == list(numbers)

    found = [numbers.get(term, term % 8) for term in pool.tolist()]  # an unknown term gets its kind's column
    assert vocabulary.find(pool).tolist() == found
    assert Vocabulary(vocabulary.terms.copy()).find(pool).tolist() == found


def test_terms_that_want_the_last_slot_wrap_around():
    terms = np.arange(8, 88, 8, dtype=np.uint64) | np.uint64(0xFFFFFFFF << 32)
    vocabulary = Vocabulary()
    vocabulary.add(terms)
    assert vocabulary.find(terms).tolist() == list(range(FIRST_KNOWN, FIRST_KNOWN + 10))
