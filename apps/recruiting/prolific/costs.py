"""What Prolific says that a listing costs, and in which currency."""

from typing import NamedTuple

from ..models import Listing
from ..money import CURRENCY_SYMBOLS, format_money
from .client import ProlificClient, ProlificError, required_field


class ListingCost(NamedTuple):
    """The projected cost of all of a listing's places, in minor units."""

    currency: str
    rewards: float
    total: float
    """The rewards with Prolific's fee and tax."""

    def describe_share(self, rewards: int) -> str:
        """Describe some rewards, with their share of the fee and tax."""
        total = rewards * self.total / self.rewards if self.rewards else rewards
        return (
            f"{format_money(rewards, self.currency)} in rewards, and about "
            f"{format_money(total, self.currency)} with Prolific's fee and tax"
        )


def cost_refresh(listing: Listing, client: ProlificClient) -> ListingCost:
    """Fetch the listing's cost, and store its currency, which may differ from the account's."""
    reply = client.get(f"/studies/{listing.remote_id}/cost/", is_projected="true")
    breakdown = required_field(reply, "rewards", dict)
    parts = [required_field(breakdown, name, dict) for name in ("rewards", "fees", "tax")]
    amounts = [required_field(part, "amount", (int, float)) for part in parts]
    if (currency := required_field(parts[0], "currency", str)) not in CURRENCY_SYMBOLS:
        raise ProlificError(f"The study is in {currency[:20]!r} on Prolific, not in GBP or USD.")
    listing.currency = currency
    Listing.objects.filter(pk=listing.pk).update(currency=currency)
    return ListingCost(currency, amounts[0], sum(amounts))


def describe_cost(listing: Listing, cost: ListingCost) -> str:
    each, rewards, total = (
        format_money(amount, cost.currency)
        for amount in (listing.reward, listing.reward * listing.places, cost.total)
    )
    return (
        f"{listing.places} places at {each} for {listing.minutes} minutes, {rewards} in rewards "
        f"and {total} with Prolific's fee and tax."
    )
