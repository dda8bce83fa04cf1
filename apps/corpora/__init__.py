"""Labelled texts, stored so that any worker can read them."""
