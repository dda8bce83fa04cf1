"""A whole installation in one ZIP file: its rows, its stored files and its secret key."""

from .restoring import restore
from .writing import backup

__all__ = ["backup", "restore"]
