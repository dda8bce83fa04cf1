"""Model pilots, in which a language model takes a study's questionnaires.

A pilot checks the design, and is no evidence about people.
"""
