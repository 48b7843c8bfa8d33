from django.urls import include, path

from generation.views import conditions, endpoints, experiments, imports, outputs, trials

in_project = [
    path("experiments/", experiments.experiments, name="experiments"),
    path("experiments/new/", experiments.new_experiment, name="new_experiment"),
    path("experiments/<int:pk>/", experiments.experiment, name="experiment"),
    path("experiments/conditions/", conditions.conditions, name="conditions"),
    path("experiments/conditions/new/", conditions.edit_condition, name="new_condition"),
    path("experiments/conditions/<str:name>/edit/", conditions.edit_condition, name="condition"),
    path("experiments/conditions/<str:name>/remove/", conditions.remove_condition, name="remove_condition"),
    path("experiments/try/", trials.trial, name="try_message"),
    path("experiments/try/<int:pk>/", trials.trial, name="trial"),
    path("outputs/", outputs.outputs, name="outputs"),
    path("outputs/<int:pk>/", outputs.output, name="output"),
    path("outputs/import/", imports.import_outputs, name="import_outputs"),
    path("outputs/import/<int:pk>/", imports.output_import, name="output_import"),
]
urlpatterns = [
    path("p/<slug:slug>/", include(in_project)),
    path("", include("generation.statements.urls")),
    path("api/v1/", include("generation.api.urls")),
    path("endpoints/", endpoints.endpoints, name="endpoints"),
    path("endpoints/<int:pk>/", endpoints.endpoints, name="endpoint"),
    path("endpoints/<int:pk>/remove/", endpoints.remove_endpoint, name="remove_endpoint"),
]
