"""Consent to a project's text and content warning, by version."""

from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _

from annotator.models import Consent
from counterscope.core.models import Project
from counterscope.core.prepared import prepared
from counterscope.errors import Refused

REQUIRED, DECLINED = "consent_required", "consent_declined"


@prepared
def _said(rater_id: int, version: int) -> QuerySet[Consent, bool]:
    said = Consent.objects.filter(rater=rater_id, text__version=version)
    return said.order_by("-pk").values_list("agreed", flat=True)[:1]


def agreed(project: Project, rater_id: int) -> bool | None:
    """What they last said to the version in force; None if nothing."""
    return next(iter(_said(rater_id, project.consent_version)), None)


def require(project: Project, rater_id: int, round_id: int | None = None) -> None:
    if not project.consent_version or (said := agreed(project, rater_id)):
        return
    url = reverse("consent", args=[project.slug]) + (f"?round={round_id}" if round_id else "")
    if said is None:
        raise Refused(
            _("Before you see any message, please read the consent text and the content warning."),
            code=REQUIRED,
            title=_("Before you start"),
            way_on=(_("Read them"), url),
        )
    raise Refused(
        _("You have declined to take part, so you are shown no messages. You can change your mind."),
        code=DECLINED,
        title=_("You have declined"),
        way_on=(_("Read the consent text again"), url),
    )
