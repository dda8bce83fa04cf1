"""Explanation methods: one file each, listed in `registry`.

Importing a method does not import torch; running one does.
"""
