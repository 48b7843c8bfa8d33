"""The product's settings, with a throw-away home, a quick password hash and no broker."""

import atexit
import os
import shutil
import tempfile

os.environ["COUNTERSCOPE_HOME"] = tempfile.mkdtemp(prefix="counterscope-tests-")
atexit.register(shutil.rmtree, os.environ["COUNTERSCOPE_HOME"], ignore_errors=True)
os.environ.pop("REDIS_URL", None)

from counterscope_site.settings import *  # noqa: E402, F403
from counterscope_site.settings import DATABASES, HOME  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, so that threads have real connections of their own.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
