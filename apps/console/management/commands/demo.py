import os
import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.urls import reverse

from apps.accounts.services import DEMO_USERNAME, demo_researcher_ensure
from apps.console import base
from apps.console.study.building import build, summary
from apps.rehearsals.services import rehearsal_create
from apps.server.database import prepare_database
from apps.server.web import listen
from apps.studies.models import Study
from apps.studies.services import study_open

# PE+Output shows the answer, so a gain for it alone makes no method look better than another.
REHEARSAL_GAINS = {"pe_output": 0.2}
REHEARSAL_ANNOTATORS = 20


class Command(base.ConsoleCommand):
    help = "Build, open and rehearse the bundled study, then serve it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--no-serve", action="store_true", help="build the demo study without serving it"
        )
        base.add_port_option(parser)
        base.add_json_option(parser)

    def handle(self, *args: Any, no_serve: bool, port: int, json: bool, **options: Any) -> None:
        if not no_serve:
            # Fail now if the port is taken, rather than after the build.
            listen(port).close()
        prepare_database(needs_key=True, needs_storage=True)
        # The study is looked up by slug, so a later release's demo does not clash with an open one.
        study = Study.objects.filter(slug="demo").exclude(opened_at=None).first()
        study = study or build(self, settings.ROOT / "demo" / "study.toml")
        study_open(study)
        gains = {c: gain for c, gain in REHEARSAL_GAINS.items() if c in study.protocol.conditions}
        copy = rehearsal_create(study, gains=gains, annotators=REHEARSAL_ANNOTATORS).study
        if settings.PUBLIC_URL:
            sign_in = "  The demo has no sign-in while SECONDGUESS_URL is set. Use your own.\n"
        else:
            password = demo_researcher_ensure() or "(the one you set)"
            sign_in = f"  Username:   {DEMO_USERNAME}\n  Password:   {password}\n"
        origin = base.origin(port)
        write = self.log if json else self.stdout.write
        write(
            "\nThe demo study is open. Its texts are model-written and model-labelled.\n\n  Take "
            f"part:  {origin}{study.join_path}\n              (to see another condition, come "
            "back as a new participant)\n  Results:    "
            f"{origin}{reverse('results:study', args=[study.slug])}\n  Rehearsal:  "
            f"{origin}{reverse('results:study', args=[copy.slug])}\n              (simulated "
            f"results from scripts, which are not evidence about people)\n{sign_in}"
        )
        if json:
            self.print_json(summary(study))
        if no_serve:
            self.log(f"To serve it, run: secondguess serve --port {port}")
            return
        sys.stdout.flush()
        # Replace this process, so that the server does not keep torch and the model in memory.
        manage = str(settings.ROOT / "manage.py")
        os.execv(sys.executable, [sys.executable, manage, "serve", "--port", str(port)])
