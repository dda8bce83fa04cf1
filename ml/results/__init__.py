"""The outputs made from a study's answers: tables, figures, a methods paragraph and a bundle."""
