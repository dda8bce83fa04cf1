"""Sending mail."""

import logging
import threading

from django.core.mail import send_mail

logger = logging.getLogger(__name__)


def send_mail_in_background(to: str, subject: str, body: str) -> None:
    """Send an email from a thread.

    A job would store the secret link in the database. Sending within the request would reveal, by
    its timing, which addresses have accounts.
    """

    def send() -> None:
        try:
            send_mail(subject, body, None, [to])
        except (OSError, ValueError) as error:
            logger.error("A mail could not be sent; check EMAIL_URL. %s", error)

    threading.Thread(target=send).start()
