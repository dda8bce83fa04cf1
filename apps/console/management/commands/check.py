from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.core.management.commands import check

from apps.console import base
from apps.console.stages import stage
from ml.errors import InputError
from ml.versions import versions

_DJANGO_OPTIONS = ("deploy", "tags", "list_tags", "databases")


class Command(base.ConsoleCommand, check.Command):
    help = "Check the settings, or with --device that models run on a GPU as on the CPU."

    def add_arguments(self, parser: CommandParser) -> None:
        check.Command.add_arguments(self, parser)
        parser.add_argument(
            "--device",
            nargs="?",
            const="",
            metavar="D[,D…]",
            help="train and explain tiny models there, such as on cuda:1 or mps, in place of "
            "checking the settings (default: SECONDGUESS_DEVICE, every GPU, or else the CPU)",
        )
        base.add_json_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        if (device := options["device"]) is None:
            if options["json"]:
                raise InputError("--json: is only for --device.")
            check.Command.handle(self, *args, **options)
        elif args or any(options[name] for name in _DJANGO_OPTIONS):
            raise InputError("--device: checks only the device. Check the settings without it.")
        else:
            self._check_devices(device, as_json=options["json"])

    def _check_devices(self, listed: str, *, as_json: bool) -> None:
        from ml.device_check.comparing import check_device
        from ml.device_check.summary import summary
        from ml.models import hardware

        names, failed = hardware.device_names(listed), []
        if names == ["cpu"] and not listed:
            self.log_warnings(
                [
                    "No GPU was found or chosen, so the CPU is compared with itself. To learn why "
                    "a GPU is not found, name it: --device cuda, or --device mps."
                ]
            )
        for name in names:
            with stage(f"Checking {name}") as progress:
                results = check_device(name, progress)
            title, passed = hardware.device_title(name), not any(r.failure for r in results)
            data = {"device": title, "passed": passed, "versions": versions()}
            data["checks"] = [asdict(result) for result in results]
            self.print_result(summary(title, results), data, as_json=as_json)
            failed += [] if passed else [name]
        if failed:
            raise CommandError(f"Models do not run on {', '.join(failed)} as they do on the CPU.")
