"""The builder's forms. The model and design forms write tables of a study file."""
