"""Protocols. Each is one module that lays out every seat's trials and names its effect."""

from .advice import AdviceBetween
from .base import Protocol
from .compare import Compare
from .counterfactual import Counterfactual
from .forward import Forward
from .learn_test import LearnThenTest
from .within import Within

PROTOCOLS: dict[str, type[Protocol]] = {
    "forward": Forward,
    "learn_test": LearnThenTest,
    "counterfactual": Counterfactual,
    "within": Within,
    "advice": AdviceBetween,
    "compare": Compare,
}
