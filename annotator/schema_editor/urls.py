from django.urls import path

from annotator.schema_editor import api, views

urlpatterns = [
    path("p/<slug:slug>/schemas/", views.schemas, name="schemas"),
    path("p/<slug:slug>/schemas/new/", views.edit, name="new_schema"),
    path("p/<slug:slug>/schemas/<slug:name>/edit/", views.edit, name="edit_schema"),
    path("api/v1/projects/<slug:slug>/schemas/for-studies/", api.ForStudies.as_view()),
    path("api/v1/projects/<slug:slug>/schemas/<slug:name>/revise/", api.Revise.as_view()),
]
