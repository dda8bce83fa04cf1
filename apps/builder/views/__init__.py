"""The middleware asks for a sign-in on each, and each asks `access` about the project."""
