"""What is made of a study's answers: tables, figures, a methods paragraph and a bundle."""
