"""Reading files into examples, and splitting texts into words."""
