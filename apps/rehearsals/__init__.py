"""Copies of studies that scripts answer. They are marked as simulated, and no person can join."""
