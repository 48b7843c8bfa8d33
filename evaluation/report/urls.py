from django.urls import path

from evaluation.report import views

urlpatterns = [
    path("p/<slug:slug>/studies/<int:pk>/", views.study_results, name="study"),
    path("p/<slug:slug>/report/", views.report, name="report"),
    path("p/<slug:slug>/report/parts/<slug:key>/", views.part, name="report_part"),
    path("p/<slug:slug>/report/download/<slug:format>/", views.download, name="download_report"),
]
