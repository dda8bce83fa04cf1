"""A language model takes a study's questionnaires.

That checks the design, and is no evidence about people.
"""
