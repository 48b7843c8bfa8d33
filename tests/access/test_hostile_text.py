"""Hostile text in every field stays text, on pages and in prompts."""

import io
import re
import zipfile
from collections import Counter
from html.parser import HTMLParser

import pytest

from tests.access import scene
from tests.access.scene import hostile
from tests.access.table import TABLE
from tests.access.visitors import NOBODY, undone

pytestmark = pytest.mark.once


class Page(HTMLParser):
    """What a browser would make of a page: its words, its links, and whatever in it could run."""

    def __init__(self, html, *, styled):
        super().__init__()
        self.words, self.links, self.faults, self.styled = [], [], [], styled
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        given = dict(attrs)
        inline = (tag == "script" and "src" not in given) or (tag == "style" and not self.styled)
        self.faults += [tag] if inline or tag.startswith("x-") else []
        for name, value in attrs:
            runs = name.startswith(("on", "hx-on")) or (name == "style" and not self.styled)
            self.faults += [name] if runs or (value or "").startswith("javascript:") else []
            self.words.append(f" {value} ")
        self.links += [
            given[name] for name in ("href", "hx-get") if given.get(name, "").startswith(("/", "?"))
        ]

    def handle_data(self, data):
        self.words.append(data)


def documents(response):
    """Whatever in a response a browser might open, and whether it is a file that carries its own styles."""
    kind, saved = response.get("Content-Type", ""), "attachment" in response.get("Content-Disposition", "")
    if kind.startswith("text/html"):
        yield response.body.decode(), saved
    elif kind == "application/zip":
        archive = zipfile.ZipFile(io.BytesIO(response.body))
        yield from (
            (archive.read(n).decode(), True) for n in archive.namelist() if n.endswith(("html", "svg"))
        )


def test_hostile_text_stays_text_on_every_page(site):
    waiting = [
        (min(act.who - {NOBODY, "colleague"}), act.method, act.url(route, site), act.body(site))
        for route, acts in TABLE.items()
        for act in acts
    ]
    # What comes back in an error, a filter or a form that was turned down.
    echo = hostile("echo")
    asked = dict.fromkeys(("q", "actor", "model", "language", "condition", "flag", "next", "round"), echo)
    waiting += [(who, method, url, asked) for who, method, url, _ in waiting if method == "GET"]
    waiting += [
        (who, method, url, dict.fromkeys(data.keys() - {"action"}, echo))
        for who, method, url, data in waiting
        if method == "POST" and data and not url.startswith("/api/")
    ]
    seen, arrived = {}, Counter()
    while waiting:
        who, method, url, data = waiting.pop()
        with undone():
            response = site.ask(who, method, url, data, follow=True)
        assert response["Content-Security-Policy"].startswith("default-src 'self'; "), url
        assert "unsafe" not in response["Content-Security-Policy"]
        assert response["X-Content-Type-Options"] == "nosniff"
        for html, styled in documents(response):
            page = Page(html, styled=styled)
            assert not page.faults and "<x-" not in html, (who, method, url, page.faults)
            words = "".join(page.words)
            assert not re.search(r"<x-[\w-]+>49", words), url
            arrived.update(name for name in scene.FIELDS if hostile(name) in words)
            for link in page.links if method == "GET" and not data else ():
                link = url.partition("?")[0] + link if link.startswith("?") else link
                like = seen.setdefault((who, re.sub(r"\d+|=[^&]*", "", link)), set())
                most = 10 if "/jobs/" in link else 2  # each kind of job has things of its own to show
                if link not in like and len(like) < most and not link.startswith(("/static/", "/p/theirs/")):
                    like.add(link)
                    waiting.append((who, "GET", link, None))
    assert len(scene.FIELDS) > 45
    assert scene.FIELDS - set(arrived) == set()


def test_an_items_text_reaches_every_model_as_it_was_written(site):
    """The requests are those that extraction, generation, trials and judging really sent."""
    prompts = [turn["content"] for request in site.server.requests for turn in request.body["messages"]]
    for name in ("text", "trial", "trial-field", "reply", "imported-reply"):
        assert any(hostile(name) in prompt for prompt in prompts), name
    assert not any(re.search(r"<x-[\w-]+>49", prompt) for prompt in prompts)
