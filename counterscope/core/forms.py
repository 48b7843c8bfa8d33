"""How forms are drawn, and the forms for accounts."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm, UserCreationForm
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from counterscope.core import throttle
from counterscope.core.models import User
from counterscope.errors import InputError


class Renderer(TemplatesSetting):
    form_template_name = "parts/form.html"
    field_template_name = "parts/field.html"


@contextmanager
def errors_on(form: forms.BaseForm) -> Iterator[None]:
    """Put an InputError on the form, so that what was typed stays."""
    try:
        yield
    except InputError as error:
        form.add_error(error.field if error.field in form.fields else None, str(error))


class NewAccountForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": _("Letters, digits and @ . + - _")}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["password1"].help_text = _("At least 8 characters.")
        self.fields["password2"].help_text = ""


class SignInForm(AuthenticationForm):
    throttled: throttle.Throttled | None = None

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        assert self.request
        try:
            attempt = throttle.begin(self.request, self.cleaned_data["username"])
        except throttle.Throttled as error:
            self.throttled = error
            raise forms.ValidationError(str(error)) from None
        cleaned = super().clean()
        throttle.forgive(attempt)
        return cleaned


class NewPasswordForm(PasswordChangeForm):
    """Throttled too, or an unattended screen would allow guesses at the password without end."""

    throttled: throttle.Throttled | None = None

    def __init__(self, request: HttpRequest, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(user, *args, **kwargs)
        self.request = request
        self.fields["old_password"].widget.attrs.pop("autofocus")
        self.fields["new_password1"].help_text = _("At least 8 characters.")
        self.fields["new_password2"].help_text = ""

    def clean_old_password(self) -> str:
        try:
            attempt = throttle.begin(self.request, self.user.get_username())
        except throttle.Throttled as error:
            self.throttled = error
            raise forms.ValidationError(str(error)) from None
        password = super().clean_old_password()
        throttle.forgive(attempt)
        return password


class TokenForm(forms.Form):
    name = forms.CharField(label=_("What is it for?"), max_length=120)
