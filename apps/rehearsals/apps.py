from django.apps import AppConfig
from django.db.models.signals import pre_save


class RehearsalsConfig(AppConfig):
    name = "apps.rehearsals"

    def ready(self) -> None:
        from .admission import refuse_to_resume_a_rehearsal

        pre_save.connect(refuse_to_resume_a_rehearsal, sender="studies.Study")
