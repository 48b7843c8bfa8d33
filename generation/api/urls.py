from django.urls import include, path

from generation.api import (
    conditions,
    endpoints,
    experiments,
    extractors,
    imports,
    outputs,
    statements,
    trials,
)

in_project = [
    path("models/", endpoints.Models.as_view()),
    path("statements/", statements.Statements.as_view()),
    path("statements/extract/", statements.Extract.as_view()),
    path("statements/extracted/", statements.Extracted.as_view()),
    path("statements/discard/", statements.Discard.as_view()),
    path("statements/validate/", statements.Validate.as_view()),
    path("statements/changes/", statements.Changes.as_view()),
    path("extractors/", extractors.Extractors.as_view()),
    path("extractors/<int:pk>/", extractors.OneExtractor.as_view()),
    path("extractors/<int:pk>/curve/", extractors.LossCurve.as_view()),
    path("conditions/", conditions.Conditions.as_view()),
    path("conditions/<str:name>/", conditions.OneCondition.as_view()),
    path("condition-fields/", conditions.ConditionFields.as_view()),
    path("experiments/", experiments.Experiments.as_view()),
    path("experiments/<int:pk>/", experiments.OneExperiment.as_view()),
    path("experiments/<int:pk>/summary/", experiments.ExperimentSummary.as_view()),
    path("trials/", trials.Trials.as_view()),
    path("trials/<int:pk>/", trials.OneTrial.as_view()),
    path("outputs/", outputs.Outputs.as_view()),
    path("outputs/import/", imports.ImportOutputs.as_view()),
    path("outputs/summary/", outputs.OutputSummaries.as_view()),
    path("outputs/<int:pk>/", outputs.OneOutput.as_view()),
]
urlpatterns = [
    path("endpoints/", endpoints.Endpoints.as_view()),
    path("endpoints/<int:pk>/", endpoints.OneEndpoint.as_view()),
    path("projects/<slug:slug>/", include(in_project)),
]
