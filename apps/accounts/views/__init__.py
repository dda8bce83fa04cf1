"""Account views. Middleware requires a sign-in unless a view is marked `login_not_required`."""
