"""Protocols: each is a function that lays out every seat's trials."""

from . import forward
from .base import Protocol

PROTOCOLS: dict[str, Protocol] = {"forward": forward.lay_out}
