"""The kinds of job that generation runs."""

from counterscope.core.jobs.kinds import job_kind
from generation import generating, output_import, trials
from generation.statements import jobs as statement_jobs  # noqa: F401

job_kind("generate", queue="gpu", unit="reply,replies")(generating.run_chunk)
job_kind(trials.KIND, queue="gpu", unit="reply,replies", urgent=True)(trials.run_trial)
job_kind(output_import.KIND)(output_import.run_import)
