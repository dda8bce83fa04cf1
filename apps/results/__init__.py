"""Scores, the pages that show them, and exports."""
