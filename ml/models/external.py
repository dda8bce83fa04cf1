"""A model that ran elsewhere: all we have is its outputs, in a column of `[items]`."""

from .base import ModelKind


class External(ModelKind):
    kind: str = "external"
