"""The template tag that puts support, preferences and break reminders on a page that shows messages."""

from typing import Any

from django import template

from annotator import guidelines
from annotator.care import texts

register = template.Library()


@register.inclusion_tag("care/support.html", takes_context=True)
def support(context: template.Context) -> dict[str, Any]:
    request = context["request"]
    language, text = texts.support(request.project, texts.spoken_by(request.user, request.project))
    shown = {"language": language, "html": guidelines.to_html(text)}
    return shown | {"project": request.project, "round": context.get("round")}
