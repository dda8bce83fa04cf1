"""Statistics of annotators' answers."""
