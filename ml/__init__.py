"""Data, models, explanations and statistics, in plain Python.

Imports within this package are relative, so it works both as `ml` and as `secondguess.ml`.
"""
