"""Inputs for parsers, which must give a result or a clear error, and never hang."""

import copy
from contextlib import contextmanager

from hypothesis import settings
from hypothesis import strategies as st

from ml.errors import InputError

promptly = settings(deadline=10_000)
"""Far above any sound parser's time, so this fails only on one that backtracks or never ends."""

_ODD = ["", " ", "\0", "\n", "../x", "=1", "{x}", "[", "١", "²", "雪", "nan", "ne", "all"]
VALUES = st.recursive(
    st.sampled_from([None, True, 0, 1, 2, -1, 0.5, 10**12, 1e308, *_ODD]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(_ODD), inner, max_size=2)
    ),
    max_leaves=3,
)


def texts(*pieces):
    """Any text, one made of a format's own pieces, or a short one many thousand times over."""
    made = st.lists(st.sampled_from([*pieces, *_ODD]), max_size=10).map("".join)
    long = st.tuples(made, made, made).map(lambda parts: parts[0] + parts[1][:4] * 5000 + parts[2])
    return made | st.text(max_size=30) | long


def places_in(document, path=()):
    """The path to every value, but of a long list only its first two."""
    if isinstance(document, dict | list):
        for key in document if isinstance(document, dict) else range(min(len(document), 2)):
            yield (*path, key)
            yield from places_in(document[key], (*path, key))


def damaged(document, data):
    """A sound document with one of its values removed or replaced, as Hypothesis's `data` draws."""
    *path, last = data.draw(st.sampled_from(list(places_in(document))))
    parent = changed = copy.deepcopy(document)
    for key in path:
        parent = parent[key]
    if data.draw(st.integers(0, 4)):
        parent[last] = data.draw(VALUES)
    else:
        del parent[last]
    return changed


@contextmanager
def or_a_clear_error(naming="", kind=InputError):
    """Any other exception fails the test."""
    try:
        yield
    except kind as error:
        message = str(error)
    else:
        return
    assert naming in message
    assert 0 < len(message) < 2000
