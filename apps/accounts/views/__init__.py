"""The middleware asks for a sign-in on each page that does not say otherwise."""
