"""Language models' answers to a study. They are kept apart from people's, and take no seat."""
