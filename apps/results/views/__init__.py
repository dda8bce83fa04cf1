"""Researchers' pages. The middleware asks for a sign-in on each."""
