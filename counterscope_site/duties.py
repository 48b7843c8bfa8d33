"""What a person can work on now, for a project's home page."""

from dataclasses import dataclass

from django.contrib.humanize.templatetags.humanize import intcomma
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotator import adjudication, assignment, desks
from annotator.care import preferences
from annotator.models import Round
from counterscope.core.models import Project, Role, User
from counterscope.core.paging import capped


@dataclass(frozen=True)
class Duty:
    title: str
    state: str
    action: str
    url: str
    waiting: bool
    round: int | None = None


def _tally_in_words(tally: assignment.Tally, paused: bool) -> str:
    done = ngettext("%(number)s answered", "%(number)s answered", tally.answered)
    left = ngettext("%(number)s%(more)s left", "%(number)s%(more)s left", tally.left)
    left %= {"number": intcomma(tally.left), "more": "+" * tally.more}
    rest = _("paused") if paused else left if tally.left else _("none left")
    return ", ".join([done % {"number": intcomma(tally.answered)}, rest])


def duties(project: Project, user: User, roles: dict[str, list[str]]) -> list[Duty]:
    found = []
    own = Round.objects.with_training(project).filter(role__in=list(roles))
    for round in own.exclude(status=Round.Status.CLOSED):
        desk = desks.desk_in(user, round.pk)
        if desk.languages:
            tally, paused = assignment.tally(desk), round.status == Round.Status.PAUSED
            waiting = bool(tally.left) and not paused
            verb = {
                Round.Kind.STUDY.value: _("Rate replies"),
                Round.Kind.VALIDATION.value: _("Check statements"),
            }
            action = verb.get(round.kind, _("Label messages")) if waiting else _("Your answers")
            url = reverse("label" if waiting else "history", args=[round.pk])
            found.append(Duty(round.name, _tally_in_words(tally, paused), action, url, waiting, round.pk))
    if Role.ADJUDICATOR in roles:
        avoided = preferences.of_user(project, user).avoided
        left = capped(adjudication.queue(project, roles[Role.ADJUDICATOR], avoided))
        url = reverse("adjudicate" if left else "adjudication", args=[project.slug])
        state = ngettext("%(number)s question to decide", "%(number)s questions to decide", left.number)
        state %= {"number": left}
        found.append(Duty(_("Adjudication"), state, _("Decide") if left else _("Decisions"), url, bool(left)))
    return found
