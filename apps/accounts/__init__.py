"""Researchers, their projects, and how they prove who they are."""
