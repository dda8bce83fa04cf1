"""The signed token in an annotator's address, which stands in for a cookie."""

from django.utils.crypto import constant_time_compare, salted_hmac

from .models import Annotator
from .queries import annotator_named


def token_for(pseudonym: str) -> str:
    # Hexadecimal, which mail programs and chat apps leave whole.
    signature = salted_hmac("annotator token", pseudonym, algorithm="sha256").hexdigest()
    return f"{pseudonym}-{signature[:32]}"


def annotator_for(token: str) -> Annotator | None:
    pseudonym = token.partition("-")[0]
    if not constant_time_compare(token, token_for(pseudonym)):
        return None
    return annotator_named(pseudonym)
