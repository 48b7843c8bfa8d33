"""One-time links, and a person's own account."""

from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from counterscope.core import accounts
from counterscope.core.access import Request
from counterscope.core.forms import NewAccountForm, TokenForm
from counterscope.core.models import Link, User


class SignIn(LoginView):
    template_name = "accounts/login.html"
    extra_context = {"any_administrator": lambda: User.objects.filter(is_superuser=True).exists()}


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
        form.fields["new_password1"].help_text = "At least 8 characters."
        form.fields["new_password2"].help_text = ""
    elif not signed_in:
        form = NewAccountForm(posted)
    if posted is None or (form and not form.is_valid()):
        return render(request, "accounts/link.html", {"link": link, "form": form})
    user = form.save(commit=False) if form else signed_in
    assert user is not None
    accounts.use_link(link, user)
    auth.login(request, user)
    return redirect(link.project or "projects")


def account(request: Request) -> HttpResponse:
    action = request.POST.get("action")
    password_form = PasswordChangeForm(request.user, request.POST if action == "password" else None)
    password_form.fields["old_password"].widget.attrs.pop("autofocus")
    password_form.fields["new_password1"].help_text = "At least 8 characters."
    password_form.fields["new_password2"].help_text = ""
    token_form = TokenForm(request.POST if action == "token" else None)
    if password_form.is_valid():
        auth.update_session_auth_hash(request, password_form.save())
        messages.success(request, "Your password has been changed.")
        return redirect("account")
    secret = (
        accounts.new_token(request.user, token_form.cleaned_data["name"]) if token_form.is_valid() else ""
    )
    context = {"password_form": password_form, "token_form": TokenForm() if secret else token_form}
    return render(request, "accounts/account.html", context | {"secret": secret})


@require_POST
def revoke_token(request: Request, pk: int) -> HttpResponse:
    get_object_or_404(request.user.tokens, pk=pk).delete()
    messages.success(request, "The token has been revoked.")
    return redirect("account")
