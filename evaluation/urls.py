from django.urls import path

from evaluation import views

urlpatterns = [
    path("p/<slug:slug>/studies/", views.study_list, name="studies"),
    path("p/<slug:slug>/studies/<int:pk>/", views.study_results, name="study"),
]
