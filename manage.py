#!/usr/bin/env python
"""The command line: `secondguess …` once installed, or `python manage.py …`."""

import os
import sys
from pathlib import Path


def main() -> None:
    # This folder goes first, so that a researcher's own `config.py` or `ml/` cannot shadow ours.
    sys.path.insert(0, str(Path(__file__).resolve().parent))
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"

    from ml.garbage import collect_garbage_less_often

    collect_garbage_less_often()

    import django
    from django.core.management import execute_from_command_line, load_command_class

    from apps.console.overview import overview, version
    from ml.errors import DeviceLost, InputError

    try:
        if sys.argv[1:] == ["--version"]:
            print(version())
        elif sys.argv[1:] in ([], ["help"], ["--help"], ["-h"]):
            django.setup()
            print(overview())
        elif sys.argv[1:2] == ["score"]:
            # `score` needs none of the apps, and loading them would take a third of its time.
            load_command_class("apps.console", "score").run_from_argv(sys.argv)
        else:
            execute_from_command_line(sys.argv)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except DeviceLost as error:
        print(f"Error: {error} Run the command again to resume.", file=sys.stderr)
        sys.exit(1)
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
    except BrokenPipeError:
        # The pipe's reader has exited, as `head` does. Without this, flushing at exit fails again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)


if __name__ == "__main__":
    main()
