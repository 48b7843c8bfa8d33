from generation.models.experiments import Condition, Endpoint, Experiment, Output, OutputImport, Subject

__all__ = ["Condition", "Endpoint", "Experiment", "Output", "OutputImport", "Subject"]
