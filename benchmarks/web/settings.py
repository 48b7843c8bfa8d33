"""The product's settings, with the floor's route added."""

from counterscope_site.settings import *  # noqa: F403

ROOT_URLCONF = "benchmarks.web.floor"
