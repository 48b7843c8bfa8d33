from django.urls import include, path

from evaluation import views

urlpatterns = [
    path("p/<slug:slug>/studies/", views.study_list, name="studies"),
    path("api/v1/", include("evaluation.api.urls")),
    path("", include("evaluation.report.urls")),
    path("", include("evaluation.metrics.urls")),
    path("", include("evaluation.judges.urls")),
]
