from counterscope.core.jobs.kinds import job_kind
from generation.statements import extraction, extractors, training

job_kind(extractors.TRAIN, queue="gpu", unit="step")(training.train)
job_kind(extraction.EXTRACT, queue="gpu", unit="message")(extraction.extract)
