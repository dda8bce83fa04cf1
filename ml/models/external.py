"""The kinds of model that we do not run."""

from ..settings import setting
from .base import ModelKind


class External(ModelKind):
    """A model that ran elsewhere, of which only the outputs are available."""

    kind: str = "external"
    predictions: str | None = setting(
        None,
        "File of model outputs",
        "If this is empty, the outputs are a column of the items’ file.",
    )
    """A file of predictions, needed if neither `[items]` nor the explanations contain them."""

    def identity(self) -> dict[str, object]:
        """Return only the kind, because the outputs are fingerprinted with the items."""
        return {"kind": self.kind}


class NoModel(ModelKind):
    """The kind for a study without a model, whose items have no outputs."""

    kind: str = "none"
