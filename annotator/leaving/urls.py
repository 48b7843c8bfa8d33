from django.urls import include, path

from annotator.leaving import api, views

pages = [
    path("people/raters/", views.rater_list, name="rater_list"),
    path("people/raters/<int:pk>/", views.standing, name="rater_standing"),
    path("withdraw/", views.withdraw, name="withdraw"),
]
in_api = [
    path("raters/", api.Raters.as_view()),
    path("raters/<int:pk>/", api.OneRater.as_view()),
    path("raters/<int:pk>/leave-out/", api.LeaveOut.as_view()),
    path("raters/<int:pk>/count-again/", api.CountAgain.as_view()),
    path("raters/<int:pk>/erase/", api.Erase.as_view()),
    path("withdraw/", api.Withdraw.as_view()),
]
urlpatterns = [
    path("p/<slug:slug>/", include(pages)),
    path("api/v1/projects/<slug:slug>/", include(in_api)),
]
