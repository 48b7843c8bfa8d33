import os
import subprocess
import sys

from tests import needs


def test_the_job_engines_tests_pass_on_postgresql_too(database_url):
    """Its row locks allow races that SQLite's single writer hides. Django has one database a process."""
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "tests/core/test_jobs.py"]
    env = os.environ | {"DATABASE_URL": database_url}
    result = subprocess.run(command, cwd=needs.ROOT, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    assert "skipped" not in result.stdout
