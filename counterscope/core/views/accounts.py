"""One-time links, and a person's own account."""

from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm, SetPasswordForm
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from counterscope.core import accounts, throttle
from counterscope.core.access import Request
from counterscope.core.forms import NewAccountForm, NewPasswordForm, SignInForm, TokenForm
from counterscope.core.models import Link, User


class SignIn(LoginView):
    template_name = "accounts/login.html"
    extra_context = {"any_administrator": lambda: User.objects.filter(is_superuser=True).exists()}
    form_class = SignInForm
    http_method_names = ["get", "head", "post"]

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_valid(form)
        throttle.remember_browser(response, form.get_user())
        return response

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_invalid(form)
        if isinstance(form, SignInForm) and form.throttled:
            response.status_code, response["Retry-After"] = form.throttled.status, form.throttled.seconds
        return response


@login_not_required
def follow_link(request: HttpRequest, secret: str) -> HttpResponse:
    link = accounts.find_link(secret)
    if link is None:
        return render(request, "accounts/link_spent.html", status=410)
    posted = request.POST if request.method == "POST" else None
    signed_in = request.user if isinstance(request.user, User) and link.purpose == Link.Purpose.JOIN else None
    form: SetPasswordForm | NewAccountForm | None = None
    if link.user:
        form = SetPasswordForm(link.user, posted)
        form.fields["new_password1"].help_text = _("At least 8 characters.")
        form.fields["new_password2"].help_text = ""
    elif not signed_in:
        form = NewAccountForm(posted)
    if posted is None or (form and not form.is_valid()):
        return render(request, "accounts/link.html", {"link": link, "form": form})
    user = form.save(commit=False) if form else signed_in
    assert user is not None
    accounts.use_link(link, user)
    auth.login(request, user)
    response = redirect(link.project or "projects")
    throttle.remember_browser(response, user)
    return response


def account(request: Request) -> HttpResponse:
    action = request.POST.get("action")
    password_form = NewPasswordForm(request, request.user, request.POST if action == "password" else None)
    token_form = TokenForm(request.POST if action == "token" else None)
    if password_form.is_valid():
        accounts.change_password(request.user, password_form.cleaned_data["new_password1"])
        auth.update_session_auth_hash(request, request.user)
        messages.success(request, _("Your password has been changed."))
        response = redirect("account")
        throttle.remember_browser(response, request.user)
        return response
    secret = (
        accounts.new_token(request.user, token_form.cleaned_data["name"]) if token_form.is_valid() else ""
    )
    context = {"password_form": password_form, "token_form": TokenForm() if secret else token_form}
    return render(request, "accounts/account.html", context | {"secret": secret})


@require_POST
def revoke_token(request: Request, pk: int) -> HttpResponse:
    accounts.revoke_token(get_object_or_404(request.user.tokens, pk=pk))
    messages.success(request, _("The token has been revoked."))
    return redirect("account")
