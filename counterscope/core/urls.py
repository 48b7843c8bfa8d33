from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path
from django.views.decorators.http import require_POST
from django.views.i18n import set_language

from counterscope.core.views import accounts, audit, jobs

urlpatterns = [
    path("login/", accounts.SignIn.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("language/", login_not_required(require_POST(set_language)), name="set_language"),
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
