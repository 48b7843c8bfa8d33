from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularAPIView
from rest_framework.negotiation import DefaultContentNegotiation

from counterscope.core.api import no_such_route
from counterscope_site import deletion_views, views

urlpatterns = [
    path("", views.projects, name="projects"),
    path("healthz", views.health, name="health"),
    path("p/<slug:slug>/", views.home, name="home"),
    path("p/<slug:slug>/exports/", views.export_list, name="exports"),
    path("p/<slug:slug>/exports/<slug:what>/", views.download, name="export"),
    path("p/<slug:slug>/delete/", deletion_views.delete, name="delete_project"),
    path("projects/deleted/<slug:slug>/restore/", deletion_views.restore, name="restore_project"),
    path("", include("counterscope.core.urls")),
    path("", include("annotator.urls")),
    path("", include("generation.urls")),
    path("", include("evaluation.urls")),
    path(
        "api/v1/schema/",
        SpectacularAPIView.as_view(content_negotiation_class=DefaultContentNegotiation),
        name="api_schema",
    ),
    re_path("^api/v1/", no_such_route),
]
handler500 = "counterscope.core.outages.server_error"
