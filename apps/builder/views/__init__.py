"""The builder's pages. The middleware requires a sign-in, and each view checks project access."""
