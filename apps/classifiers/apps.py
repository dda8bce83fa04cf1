from django.apps import AppConfig


class ClassifiersConfig(AppConfig):
    name = "apps.classifiers"

    def ready(self) -> None:
        from ml.models.llm.access import install_endpoint_access

        from .ledger import InstallationAccess

        install_endpoint_access(InstallationAccess())
