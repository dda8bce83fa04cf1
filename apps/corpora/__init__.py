"""Uploaded files and labelled texts, stored so that any worker can read them."""
