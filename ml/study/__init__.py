"""The study file, and the design that follows from it."""
