from django.contrib.auth.views import LogoutView
from django.urls import path

from counterscope.core.views import accounts, audit, jobs

urlpatterns = [
    path("login/", accounts.SignIn.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("link/<str:secret>/", accounts.follow_link, name="link"),
    path("account/", accounts.account, name="account"),
    path("account/tokens/<int:pk>/revoke/", accounts.revoke_token, name="revoke_token"),
    path("audit/", audit.site_log, name="site_audit"),
    path("p/<slug:slug>/audit/", audit.project_log, name="audit"),
    path("p/<slug:slug>/jobs/", jobs.jobs, name="jobs"),
    path("p/<slug:slug>/jobs/<int:pk>/", jobs.job_progress, name="job"),
    path("p/<slug:slug>/jobs/<int:pk>/cancel/", jobs.job_action, {"action": "cancel"}, name="cancel_job"),
    path("p/<slug:slug>/jobs/<int:pk>/resume/", jobs.job_action, {"action": "resume"}, name="resume_job"),
]
