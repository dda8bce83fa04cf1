from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class SpendingProposal:
    """A payment for the researcher to confirm. Nothing is spent until `execute` is called."""

    summary: str
    execute: Callable[[], str] | None = None
    """Makes the payment and returns a message about it. It is None if there is nothing to pay."""
    notes: list[str] = field(default_factory=list)
