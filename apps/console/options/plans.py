"""The arguments that set keys of `[analysis]`, for `score` and for `study amend`."""

from argparse import ArgumentParser
from typing import get_args

from ml.data.responses import Weight

from .aims import positive_proportion


def add_plan_options(parser: ArgumentParser, *, is_amendment: bool = False) -> None:
    default = "unchanged" if is_amendment else "people"
    parser.add_argument(
        "--weight",
        choices=get_args(Weight),
        help="whether each annotator (people) or each answer counts equally in a mean; default: "
        f"{default}",
    )
    parser.add_argument(
        "--primary",
        action="append",
        metavar="'B - A'",
        help="a primary comparison; repeat for several",
    )
    parser.add_argument(
        "--equivalence",
        type=positive_proportion,
        metavar="MARGIN",
        help="the margin for equivalence tests, as 0.05 or as 5 percentage points",
    )
