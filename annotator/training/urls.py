from django.urls import include, path

from annotator.training import api, api_known, api_trainees, known_views, views

pages = [
    path("training/", known_views.overview, name="training"),
    path("training/items/new/", known_views.new, name="new_known"),
    path("training/items/upload/", known_views.upload, name="upload_known"),
    path("training/items/from-gold/", known_views.gold, name="known_from_gold"),
    path("training/items/<int:pk>/", known_views.edit, name="known_item"),
    path("training/items/<int:pk>/retire/", known_views.retire, name="retire_known"),
    path("training/rounds/new/", views.new_training, name="new_training"),
    path("training/rounds/<int:pk>/", views.training_round, name="training_round"),
    path("training/rounds/<int:pk>/people/<int:user>/", views.let_in, name="let_in"),
    path("rounds/<int:pk>/checks/", views.round_checks, name="round_checks"),
]
in_api = [
    path("known-items/", api_known.KnownItems.as_view()),
    path("known-items/import/", api_known.KnownFile.as_view()),
    path("known-items/from-gold/", api_known.FromGold.as_view()),
    path("known-items/<int:pk>/", api_known.OneKnownItem.as_view()),
    path("training-rounds/", api.TrainingRounds.as_view()),
    path("training-rounds/<int:pk>/", api.OneTrainingRound.as_view()),
    path("training-rounds/<int:pk>/people/", api.Trainees.as_view()),
    path("training-rounds/<int:pk>/people/<int:user>/let-in/", api.LetIn.as_view()),
    path("training-rounds/<int:pk>/people/<int:user>/take-back/", api.TakeBack.as_view()),
    path("rounds/<int:pk>/checks/", api.RoundChecks.as_view()),
    path("rounds/<int:pk>/checks/people/", api.CheckResults.as_view()),
]

urlpatterns = [
    path("p/<slug:slug>/", include(pages)),
    path("label/<int:pk>/again/", views.try_again, name="try_again"),
    path("api/v1/projects/<slug:slug>/", include(in_api)),
    path("api/v1/rounds/<int:pk>/training/", api_trainees.OwnStanding.as_view()),
    path("api/v1/rounds/<int:pk>/training/try-again/", api_trainees.TryAgain.as_view()),
]
