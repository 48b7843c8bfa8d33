from django.urls import path

from annotator.releases import api, views

urlpatterns = [
    path("p/<slug:slug>/releases/", views.releases, name="releases"),
    path("p/<slug:slug>/releases/<int:pk>/download/", views.download, name="download_release"),
    path("api/v1/projects/<slug:slug>/releases/", api.Releases.as_view()),
    path("api/v1/projects/<slug:slug>/releases/<int:pk>/", api.OneRelease.as_view()),
    path("api/v1/projects/<slug:slug>/releases/<int:pk>/download/", api.Download.as_view()),
    path("api/v1/projects/<slug:slug>/releases/<int:pk>/verify/", api.Verify.as_view()),
]
