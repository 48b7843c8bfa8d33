"""Runs a command on a PostgreSQL server of its own: python -m tests.on_postgres COMMAND"""

import os
import subprocess
import sys

from tests import services

if __name__ == "__main__":
    with services.postgres() as url:
        status = subprocess.run(sys.argv[1:], env=os.environ | {"DATABASE_URL": url}).returncode
    sys.exit(status)
