"""The floor: a view that checks the session, writes one row, reads one and renders a small template."""

from django.db import models, transaction
from django.http import HttpResponse
from django.template import engines
from django.urls import path

from counterscope_site import urls


class Note(models.Model):
    author = models.IntegerField()
    text = models.TextField()

    class Meta:
        app_label, db_table, managed = "benchmarks", "benchmark_note", False

    def __str__(self) -> str:
        return self.text


TEMPLATE = engines["django"].from_string("<p>{{ user.username }} wrote {{ note.text }}</p>")


def floor(request):
    with transaction.atomic():
        written = Note.objects.create(author=request.user.pk, text=request.POST["text"])
        note = Note.objects.get(pk=written.pk)
    return HttpResponse(TEMPLATE.render({"user": request.user, "note": note}))


urlpatterns = [path("floor/", floor), *urls.urlpatterns]
