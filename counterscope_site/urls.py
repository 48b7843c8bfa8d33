from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView

from counterscope_site import views

urlpatterns = [
    path("", views.projects, name="projects"),
    path("healthz", views.health, name="health"),
    path("p/<slug:slug>/", views.home, name="home"),
    path("", include("counterscope.core.urls")),
    path("", include("annotator.urls")),
    path("", include("generation.urls")),
    path("api/v1/schema/", SpectacularAPIView.as_view(), name="api_schema"),
]
