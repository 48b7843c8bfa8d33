from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotator.leaving.exclusions import LONGEST_REASON
from annotator.models import Rater, Round


class LeaveOutForm(forms.Form):
    round = forms.ModelChoiceField(Round.objects.none(), empty_label=None)
    reason = forms.CharField(
        max_length=LONGEST_REASON, help_text="Reports quote it beside the pseudonym, so name no one in it."
    )

    def __init__(self, rounds: list[Round], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        offered = Round.objects.filter(pk__in=[round.pk for round in rounds]).order_by("pk")
        self.fields["round"].queryset = offered  # type: ignore[attr-defined]


class EraseForm(forms.Form):
    identity = forms.BooleanField(
        label="Erase their identity",
        required=False,
        help_text="Their name, roles, consent records, preferences, demographics and crowd id go, and their "
        "account too unless another project has it. Their answers and comments stay, under the pseudonym.",
    )
    answers = forms.BooleanField(
        label="Erase their answers",
        required=False,
        help_text="Every answer, comment and skip goes, in every round. Their tasks reopen, and gold and "
        "agreement change. What they decided as an adjudicator stays.",
    )
    pseudonym = forms.CharField(
        label="Type their pseudonym to confirm", widget=forms.TextInput({"autocomplete": "off"})
    )


class WithdrawForm(forms.Form):
    wish = forms.ChoiceField(
        label=_("What should become of your work?"),
        widget=forms.RadioSelect,
        choices=[
            (Rater.Wish.NOTHING, _("Keep everything")),
            (Rater.Wish.IDENTITY, _("Keep my answers, but erase who I am")),
            (Rater.Wish.EVERYTHING, _("Erase who I am, and my answers")),
        ],
    )
