from django.contrib.auth.hashers import PBKDF2PasswordHasher


class QuickHasher(PBKDF2PasswordHasher):
    """Production's algorithm, so that a real server accepts a password that a test has set."""

    iterations = 1
