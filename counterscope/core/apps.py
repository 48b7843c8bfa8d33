from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class CoreConfig(AppConfig):
    name = "counterscope.core"

    def ready(self) -> None:
        autodiscover_modules("jobs")
