"""Announcing a command's calls to the endpoint, before it makes any."""

from argparse import ArgumentParser
from typing import Any

from apps.classifiers.ledger import estimate_check, estimate_describe
from apps.server.database import prepare_database
from ml.study.endpoint_calls import CallEstimate

from .base import CommandResult, ConsoleCommand


def add_estimate_option(
    parser: ArgumentParser, help: str = "only count the calls to the endpoint"
) -> None:
    parser.add_argument("--estimate", action="store_true", help=help)


def announce(command: ConsoleCommand, estimate: CallEstimate | None) -> None:
    """Log the estimate, or refuse work that is over the operator's cap."""
    if estimate and estimate.calls:
        estimate_check(estimate)
        command.log(estimate_describe(estimate))


def estimate_result(estimate: CallEstimate | None) -> CommandResult:
    prepare_database()
    counted = estimate or CallEstimate()
    data: dict[str, Any] = {"calls": counted.calls, "prompt_tokens": counted.prompt_tokens}
    return estimate_describe(estimate) if estimate else "This makes no call to the endpoint.", data
