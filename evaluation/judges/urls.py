from django.urls import path

from evaluation.judges import views

urlpatterns = [
    path("p/<slug:slug>/judges/", views.judges, name="judges"),
    path("p/<slug:slug>/judges/<int:pk>/", views.judge, name="judge"),
    path("p/<slug:slug>/judges/<int:pk>/seat/", views.seat, name="judge_seat"),
]
