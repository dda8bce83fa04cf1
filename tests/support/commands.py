"""Commands run within the test's own process."""

import io
import json

from django.core.management import call_command


def run(*arguments):
    """Give each line of the output, as JSON."""
    call_command(*map(str, arguments), stdout=(out := io.StringIO()), stderr=io.StringIO())
    return [json.loads(line) for line in out.getvalue().splitlines()]
