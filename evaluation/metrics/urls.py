from django.urls import path

from evaluation.metrics import views

urlpatterns = [path("p/<slug:slug>/metrics/", views.metrics, name="metrics")]
