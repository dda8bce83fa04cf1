"""Researchers' accounts, their projects and roles, and authentication."""
