"""A log formatter that redacts the tokens in URLs, which would let a reader impersonate someone."""

import logging
import re


class TokenHidingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return re.sub(
            r"/(take|join|invitation|reset/[^/\s]+)/[^/\s]+", r"/\1/…", super().format(record)
        )
