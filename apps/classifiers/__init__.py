"""Saved models, their predictions and their explanations."""
