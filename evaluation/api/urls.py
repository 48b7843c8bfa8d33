from django.urls import include, path

from evaluation.api import judges, metrics, report, studies

in_project = [
    path("metrics/", metrics.Metrics.as_view()),
    path("judge-models/", judges.JudgeModels.as_view()),
    path("judges/", judges.Judges.as_view()),
    path("judges/<int:pk>/", judges.OneJudge.as_view()),
    path("judges/<int:pk>/seat/", judges.Seat.as_view()),
    path("judges/<int:pk>/coverage/", judges.Coverage.as_view()),
    path("judges/<int:pk>/failures/", judges.Failures.as_view()),
    path("studies/", studies.Studies.as_view()),
    path("studies/<int:pk>/", studies.OneStudy.as_view()),
    path("studies/<int:pk>/results/", studies.Results.as_view()),
    path("comparisons/", report.Comparisons.as_view()),
    path("report/", report.Report.as_view()),
    path("report/tables/<slug:name>/", report.ReportTable.as_view()),
    path("report/download/<slug:kind>/", report.Download.as_view()),
]
urlpatterns = [path("projects/<slug:slug>/", include(in_project))]
