from django.utils.crypto import salted_hmac

from .models import Researcher

DEMO_USERNAME = "demo"


def demo_researcher_ensure() -> str | None:
    """Make the demo's account. Return its password, or None if someone has set another."""
    # Derived from the secret key: different on each installation, the same on each run.
    password = salted_hmac("demo researcher", "", algorithm="sha256").hexdigest()[:16]
    researcher = Researcher.objects.filter(username=DEMO_USERNAME).first()
    if researcher is None:
        Researcher.objects.create_user(DEMO_USERNAME, password=password)
        return password
    return password if researcher.check_password(password) else None
