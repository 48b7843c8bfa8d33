from django.apps import AppConfig
from django.db.backends.signals import connection_created
from django.utils.module_loading import autodiscover_modules

from counterscope.core.durable import flush_commits


class CoreConfig(AppConfig):
    name = "counterscope.core"

    def ready(self) -> None:
        connection_created.connect(flush_commits)
        autodiscover_modules("jobs")
