"""Asking an audit for one kind of finding."""

import pytest

import masthead


@pytest.fixture(scope="session")
def findings():
    """`findings(kind, archive, target=None, **options)`: the audit's findings of that kind."""

    def run(kind, *arguments, **options):
        return [each for each in masthead.check(*arguments, **options).findings if each.kind == kind]

    return run
