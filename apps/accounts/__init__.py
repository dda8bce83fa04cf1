"""Researchers and their sign-in."""
