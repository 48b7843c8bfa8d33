from counterscope.core.jobs.kinds import job_kind
from evaluation.metrics import requests, scoring

job_kind(requests.SCORE, queue="gpu", unit="score")(scoring.score_chunk)
