"""Renaming, archiving and deleting projects, studies, uploads and models."""
