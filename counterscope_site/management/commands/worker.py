import time
from argparse import Namespace

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import connection

from counterscope.core import commands, home
from counterscope.core.jobs.kinds import QUEUES
from counterscope.core.jobs.runner import Runner, queues_served_here
from counterscope.errors import InputError
from counterscope_site import processes

RETRY_SECONDS = 2


class Command(commands.Command):
    help = "Run jobs: a process for each queue."
    example = "worker --queues gpu"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--queues", type=commands.comma_list, default=list(QUEUES), help="any of cpu,gpu (default: both)"
        )
        parser.add_argument(
            "--check",
            action="store_true",
            help="start nothing, and fail unless this machine serves the queues",
        )

    def needs_database(self, options: Namespace) -> bool:
        return False  # `run` waits for it, where other commands give up

    def run(self, options: Namespace) -> None:
        queues = list(dict.fromkeys(options.queues))
        if not queues or not set(queues) <= set(QUEUES):
            raise InputError(f"--queues takes any of {','.join(QUEUES)}, not “{','.join(queues)}”.")
        if options.check:
            served = queues_served_here()
            if absent := [queue for queue in queues if queue not in served]:
                raise InputError(f"No worker on this machine serves {' or '.join(absent)}.")
            return
        processes.give_way()
        processes.exit_on_signals()
        processes.follow_parent()
        self.wait_for_database()
        if len(queues) > 1:
            connection.close()
            with processes.Supervisor(processes.worker_commands(queues), self.say) as supervisor:
                supervisor.watch()
        if settings.REDIS_URL:
            from counterscope.core.jobs import broker

            broker.consume(queues[0])
        else:
            Runner(queues[0]).poll()

    def wait_for_database(self) -> None:
        said = ""
        while True:
            try:
                return home.prepare()
            except InputError as error:
                if error.code != home.UNREACHABLE:
                    raise
                if said != str(error):
                    said = str(error)
                    self.say(f"{said} The worker keeps trying.")
            time.sleep(RETRY_SECONDS)
