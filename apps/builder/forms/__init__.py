"""The forms behind the pages. Those for a model and a design write tables of a study file."""
