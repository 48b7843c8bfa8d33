from django.urls import path

from evaluation.report import views

urlpatterns = [
    path("p/<slug:slug>/studies/<int:pk>/", views.study_results, name="study"),
]
