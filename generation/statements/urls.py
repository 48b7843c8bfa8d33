from django.urls import include, path

from generation.statements import training_views, views

pages = [
    path("", views.overview, name="statements"),
    path("extracted/", views.extracted, name="extracted_statements"),
    path("extracted/discard/", views.discard, name="discard_statements"),
    path("changes/", views.changes, name="statement_changes"),
    path("extractors/new/", training_views.train, name="train_extractor"),
    path("extractors/<int:pk>/", training_views.detail, name="extractor"),
    path("extractors/<int:pk>/curve/", training_views.curve, name="extractor_curve"),
    path("extractors/<int:pk>/delete/", training_views.delete, name="delete_extractor"),
]
urlpatterns = [path("p/<slug:slug>/statements/", include(pages))]
