"""Figures for reports. matplotlib is used without pyplot, so it needs no screen."""
