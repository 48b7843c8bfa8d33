from django.urls import path

from counterscope_site.result_imports import api, running, views

urlpatterns = [
    path("p/<slug:slug>/import/<slug:what>/", views.upload, name=running.KIND),
    path("api/v1/projects/<slug:slug>/gold/import/", api.ImportGold.as_view()),
    path("api/v1/projects/<slug:slug>/ratings/import/", api.ImportRatings.as_view()),
    path("api/v1/projects/<slug:slug>/scores/import/", api.ImportScores.as_view()),
]
