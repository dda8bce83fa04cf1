"""A model that ran elsewhere: all we have is its outputs."""

from .base import ModelKind


class External(ModelKind):
    kind: str = "external"
    predictions: str | None = None
    """A file of them, if neither a column of `[items]` nor the explanations give them."""

    def identity(self) -> dict[str, object]:
        """The outputs count as part of the items."""
        return {"kind": self.kind}
