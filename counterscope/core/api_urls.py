from django.urls import path

from counterscope.core import api_accounts, api_audit, api_jobs

urlpatterns = [
    path("me/", api_accounts.Me.as_view()),
    path("me/password/", api_accounts.Password.as_view()),
    path("tokens/", api_accounts.Tokens.as_view()),
    path("tokens/<int:pk>/", api_accounts.OneToken.as_view()),
    path("links/<str:secret>/", api_accounts.OneLink.as_view()),
    path("links/<str:secret>/accept/", api_accounts.Accept.as_view()),
    path("audit/", api_audit.SiteLog.as_view()),
    path("projects/<slug:slug>/audit/", api_audit.ProjectLog.as_view()),
    path("projects/<slug:slug>/jobs/", api_jobs.Jobs.as_view()),
    path("projects/<slug:slug>/jobs/<int:pk>/", api_jobs.OneJob.as_view()),
    path("projects/<slug:slug>/jobs/<int:pk>/cancel/", api_jobs.Cancel.as_view()),
    path("projects/<slug:slug>/jobs/<int:pk>/resume/", api_jobs.Resume.as_view()),
    path("projects/<slug:slug>/workers/", api_jobs.Workers.as_view()),
]
