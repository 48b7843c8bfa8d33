"""Template tags for the parts that many pages share, available in every template."""

from django import template
from django.urls import NoReverseMatch, reverse
from django.utils.html import format_html

from counterscope.core.jobs import control

register = template.Library()
register.filter("progress", control.progress)


@register.simple_tag(takes_context=True)
def nav(context: template.Context, url_name: str, label: str) -> str:
    """A link to a section of the project, marked while one of its pages is shown."""
    request = context["request"]
    try:
        url = reverse(url_name, args=[request.project.slug])
    except NoReverseMatch:
        return ""
    here = request.path == url if url_name == "home" else request.path.startswith(url)
    return format_html('<a href="{}" aria-current="{}">{}</a>', url, "page" if here else "false", label)
