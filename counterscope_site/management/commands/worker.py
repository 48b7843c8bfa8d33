from argparse import Namespace

from django.conf import settings
from django.core.management.base import CommandParser

from counterscope.core import commands
from counterscope.core.jobs.kinds import QUEUES
from counterscope.core.jobs.runner import Runner
from counterscope.errors import InputError
from counterscope_site import processes


class Command(commands.Command):
    help = "Run jobs: a process for each queue."
    example = "worker --queues gpu"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--queues", type=commands.comma_list, default=list(QUEUES), help="any of cpu,gpu (default: both)"
        )

    def run(self, options: Namespace) -> None:
        queues = list(dict.fromkeys(options.queues))
        if not queues or not set(queues) <= set(QUEUES):
            raise InputError(f"--queues takes any of {','.join(QUEUES)}, not “{','.join(queues)}”.")
        if len(queues) > 1:
            with processes.Supervisor(processes.worker_commands(queues), self.say) as supervisor:
                supervisor.watch()
        processes.exit_on_signals()
        processes.follow_parent()
        if settings.REDIS_URL:
            from counterscope.core.jobs import broker

            broker.consume(queues[0])
        else:
            Runner(queues[0]).poll()
