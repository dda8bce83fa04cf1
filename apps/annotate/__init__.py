"""What annotators see, and the answers they give."""
