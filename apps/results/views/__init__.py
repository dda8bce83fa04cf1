"""The results pages. The middleware requires a sign-in on each."""
