"""Classifiers, and the kinds of model that a study file can ask for.

Importing a kind does not import torch; building or loading a model does.
"""
