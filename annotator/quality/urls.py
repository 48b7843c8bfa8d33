from django.urls import include, path

from annotator.quality import api, views

pages = [
    path("", views.raters, name="quality"),
    path("raters/<int:rater>/", views.rater, name="rater_quality"),
    path("questions/", views.questions, name="question_quality"),
    path("gold-rule/", views.gold_rule, name="gold_rule"),
    path("translations/", views.translations, name="translations"),
]
in_round = [
    path("quality/", api.Quality.as_view()),
    path("quality/raters/", api.Raters.as_view()),
    path("quality/raters/<int:rater>/", api.OneRater.as_view()),
    path("quality/raters/<int:rater>/kappas/", api.Kappas.as_view()),
    path("quality/second-opinions/", api.SecondOpinions.as_view()),
    path("quality/translations/", api.Translations.as_view()),
    path("gold-rule/", api.GoldRule.as_view()),
    path("gold-rule/fit/", api.Refit.as_view()),
]

urlpatterns = [
    path("p/<slug:slug>/rounds/<int:pk>/quality/", include(pages)),
    path("api/v1/projects/<slug:slug>/rounds/<int:pk>/", include(in_round)),
]
