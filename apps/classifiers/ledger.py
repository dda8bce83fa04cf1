"""The installation's endpoint: its settings, its paid replies, and the operator's daily cap."""

from collections.abc import Callable, Sequence
from dataclasses import asdict

from django.conf import settings
from django.db.models import F
from django.utils import timezone

from apps.jobs.outages import retry_on_disconnect
from ml.errors import InputError
from ml.models.llm.access import EndpointAccess, EndpointError, EndpointSettings, Ledger
from ml.models.llm.replies import LanguageReply
from ml.study.endpoint_calls import CallEstimate

from .models import EndpointUsage, PaidReply


class DatabaseLedger(Ledger):
    def stored(self, keys: Sequence[str]) -> dict[str, LanguageReply]:
        found = PaidReply.objects.in_bulk(keys, field_name="key")
        return {key: LanguageReply(**row.content) for key, row in found.items()}

    def store(self, key: str, reply: LanguageReply) -> None:
        row = PaidReply(key=key, content=asdict(reply))
        retry_on_disconnect(lambda: PaidReply.objects.bulk_create([row], ignore_conflicts=True))

    def reserve(self, tokens: int) -> Callable[[int], None]:
        usage = EndpointUsage.objects.get_or_create(day=timezone.now().date())[0]
        today = EndpointUsage.objects.filter(pk=usage.pk)
        # The check and the count are one statement, so that workers cannot pass the cap together.
        within = today.filter(
            calls__lt=settings.LLM_DAILY_CALLS, tokens__lte=settings.LLM_DAILY_TOKENS - tokens
        )
        if not within.update(calls=F("calls") + 1, tokens=F("tokens") + tokens):
            raise EndpointError(
                f"The next call could pass the endpoint's daily cap. {_cap_sentence()} The replies "
                "so far are kept, so the work can resume tomorrow (UTC), or once the operator has "
                "raised SECONDGUESS_LLM_DAILY_CALLS or SECONDGUESS_LLM_DAILY_TOKENS."
            )

        def settle(used: int) -> None:
            today.update(tokens=F("tokens") - tokens + used)

        return settle


class InstallationAccess(EndpointAccess):
    def __init__(self) -> None:
        self.ledger = DatabaseLedger()

    def settings(self) -> EndpointSettings:
        return EndpointSettings(
            settings.LLM_URL,
            settings.LLM_MODEL,
            settings.LLM_KEY,
            settings.LLM_TIMEOUT,
            settings.LLM_CONCURRENCY,
            settings.LLM_REPLY_TOKENS,
        )


def estimate_describe(estimate: CallEstimate) -> str:
    return f"{estimate.sentence()} {_cap_sentence()}"


def estimate_check(estimate: CallEstimate) -> None:
    """Refuse work that would not fit within a whole day's cap."""
    if estimate.calls > settings.LLM_DAILY_CALLS or (
        estimate.prompt_tokens > settings.LLM_DAILY_TOKENS
    ):
        raise InputError(
            f"{estimate_describe(estimate)} That is over the cap, so nothing was sent. Use fewer "
            "rows (items.rows) or LIME samples (explain.lime.samples), or ask the operator to "
            "raise SECONDGUESS_LLM_DAILY_CALLS or SECONDGUESS_LLM_DAILY_TOKENS."
        )


def _cap_sentence() -> str:
    usage = EndpointUsage.objects.filter(day=timezone.now().date()).first() or EndpointUsage()
    return (
        f"The daily cap is {settings.LLM_DAILY_CALLS:,} calls and {settings.LLM_DAILY_TOKENS:,} "
        f"tokens, of which {usage.calls:,} and {usage.tokens:,} are used."
    )
