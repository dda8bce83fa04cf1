"""Log lines without the keys in addresses, which would let a reader act in another's name."""

import logging
import re


class TokenHidingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return re.sub(
            r"/(take|join|invitation|reset/[^/\s]+)/[^/\s]+", r"/\1/…", super().format(record)
        )
