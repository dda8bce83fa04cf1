"""Studies: frozen questionnaires, and seats for the people who will answer them."""
