"""Faster copies of a network, used to explain it. Only the original is trained and saved."""
