from typing import Any

from django import forms
from django.utils.translation import gettext, gettext_lazy

from annotator.care import caps, consenting, demographics, texts
from annotator.care.demographics import NOT_SAID, Question
from annotator.values import LONGEST_TEXT
from counterscope.core.models import Project
from counterscope.tables.languages import language_name


def _text(label: str, language: str, rows: int, initial: str, placeholder: str = "") -> forms.CharField:
    widget = forms.Textarea({"rows": rows, "lang": language, "dir": "auto", "placeholder": placeholder})
    return forms.CharField(
        label=label, max_length=LONGEST_TEXT, required=False, widget=widget, initial=initial
    )


def _languages(project: Project, written: Any) -> list[str]:
    return sorted({"en", *project.languages, *written})


class ConsentForm(forms.Form):
    """It starts from the latest version, or else from the texts that ship with the app."""

    def __init__(self, project: Project, data: Any = None) -> None:
        super().__init__(data)
        latest = consenting.latest(project)
        self.languages = _languages(project, latest.texts if latest else ())
        for code in self.languages:
            for part, label in consenting.PARTS.items():
                written = latest.texts.get(code, {}).get(part) if latest else texts.shipped(part).get(code)
                rows = 12 if part == "consent" else 4
                self.fields[f"{part}_{code}"] = _text(label.capitalize(), code, rows, written or "")

    def by_language(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [(code, [self[f"{part}_{code}"] for part in consenting.PARTS]) for code in self.languages]

    def texts(self) -> consenting.Texts:
        given = self.cleaned_data
        return {code: {part: given[f"{part}_{code}"] for part in consenting.PARTS} for code in self.languages}


class SupportForm(forms.Form):
    def __init__(self, project: Project, data: Any = None) -> None:
        super().__init__(data, prefix="support")
        own = texts.of(project).support
        for code in _languages(project, own):
            ours = "" if own else texts.shipped("support").get(code, "")
            self.fields[code] = _text(language_name(code), code, 6, own.get(code, ""), ours)


class PaceForm(forms.Form):
    remind = forms.BooleanField(label="Remind people to take breaks", required=False)
    work_minutes = forms.IntegerField(label="Minutes of work", min_value=1, max_value=caps.MOST_MINUTES)
    break_minutes = forms.IntegerField(label="Minutes off", min_value=1, max_value=caps.MOST_MINUTES)
    daily_cap = forms.IntegerField(
        min_value=1,
        max_value=caps.LARGEST_CAP,
        required=False,
        help_text="The most items that one person answers or decides in a day (UTC). Empty means no cap.",
    )

    def __init__(self, project: Project, data: Any = None) -> None:
        initial = {
            "remind": bool(project.work_minutes),
            "work_minutes": project.work_minutes or caps.WORK_MINUTES,
            "break_minutes": project.break_minutes,
            "daily_cap": project.daily_cap or None,
        }
        super().__init__(data, initial=initial)

    def limits(self) -> dict[str, int]:
        given = self.cleaned_data
        return {
            "work_minutes": given["work_minutes"] if given["remind"] else 0,
            "break_minutes": given["break_minutes"],
            "daily_cap": given["daily_cap"] or 0,
        }


class QuestionsForm(forms.Form):
    questions = forms.CharField(
        required=False,
        widget=forms.Textarea(
            {"rows": 9, "class": "code", "placeholder": "region: Where do you live?\n- North\n- South"}
        ),
        help_text="A line “name: question” for each, then its options as “- option”. "
        "With no options, people write a short answer. “Prefer not to say” is added to all.",
    )


class PreferencesForm(forms.Form):
    blur = forms.BooleanField(label=gettext_lazy("Blur each message until I reveal it"), required=False)
    avoided = forms.MultipleChoiceField(
        label=gettext_lazy("Never give me messages about these groups"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=gettext_lazy(
            "This goes by the group that each message is filed under, which can be wrong or missing."
        ),
    )

    def __init__(self, targets: list[str], data: Any = None, **options: Any) -> None:
        super().__init__(data, **options)
        if targets:
            self.fields["avoided"].choices = [(one, one) for one in targets]  # type: ignore[attr-defined]
        else:
            del self.fields["avoided"]


class DemographicsForm(forms.Form):
    """A written answer has a box beside it for not saying; a choice has that as its last option."""

    def __init__(self, questions: list[Question], answers: dict[str, str], data: Any = None) -> None:
        super().__init__(data, prefix="about")
        self.questions, not_said = questions, gettext("Prefer not to say")
        for question in questions:
            name, answer = question["name"], answers.get(question["name"])
            common: dict[str, Any] = {"label": gettext(question["text"]), "required": False}
            if question["options"]:
                choices = [*((one, gettext(one)) for one in question["options"]), (NOT_SAID, not_said)]
                self.fields[name] = forms.ChoiceField(
                    choices=choices, widget=forms.RadioSelect, initial=answer, **common
                )
            else:
                kept = answer == NOT_SAID
                self.fields[name] = forms.CharField(
                    max_length=demographics.LONGEST, initial="" if kept else answer, **common
                )
                self.fields[f"{name}-unsaid"] = forms.BooleanField(
                    label=not_said, required=False, initial=kept
                )

    def answers(self) -> dict[str, str]:
        given, names = self.cleaned_data, [question["name"] for question in self.questions]
        return {name: NOT_SAID if given.get(f"{name}-unsaid") else given[name] for name in names}
