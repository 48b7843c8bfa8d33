from django.urls import include, path

from evaluation import views

urlpatterns = [
    path("p/<slug:slug>/studies/", views.study_list, name="studies"),
    path("p/<slug:slug>/studies/<int:pk>/", views.study_results, name="study"),
    path("", include("evaluation.metrics.urls")),
    path("", include("evaluation.judges.urls")),
]
