"""Sending mail."""

import logging
import threading

from django.core.mail import send_mail

logger = logging.getLogger(__name__)


def mail_later(to: str, subject: str, body: str) -> None:
    """In a thread: a job would store the link, and waiting would tell which addresses are known."""

    def send() -> None:
        try:
            send_mail(subject, body, None, [to])
        except (OSError, ValueError) as error:
            logger.error("A mail could not be sent; check EMAIL_URL. %s", error)

    threading.Thread(target=send).start()
