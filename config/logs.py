"""Log lines without annotators' tokens, which would let a reader answer in their name."""

import logging
import re


class TokenHidingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return re.sub(r"/(take|join)/[^/\s]+", r"/\1/…", super().format(record))
