from django.urls import include, path

from annotator.crowd import api, views

pages = [
    path("", views.link_list, name="public_links"),
    path("<int:link_id>/", views.link_detail, name="public_link"),
    path("<int:link_id>/steer/", views.steer, name="steer_public_link"),
    path("<int:link_id>/participants/", views.download, name="download_participants"),
]
routes = [
    path("", api.Links.as_view()),
    path("<int:link_id>/", api.OneLink.as_view()),
    path("<int:link_id>/close/", api.Close.as_view()),
    path("<int:link_id>/reopen/", api.Reopen.as_view()),
    path("<int:link_id>/replace/", api.Replace.as_view()),
    path("<int:link_id>/participants/", api.Participants.as_view()),
    path("<int:link_id>/participants/download/", api.Download.as_view()),
]
urlpatterns = [
    path("take-part/<str:key>/", views.take_part, name="take_part"),
    path("p/<slug:slug>/rounds/<int:pk>/links/", include(pages)),
    path("api/v1/projects/<slug:slug>/rounds/<int:pk>/links/", include(routes)),
]
