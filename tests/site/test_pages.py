"""Every page, in the demo, has something to show; and none is broken in an empty project."""

import re

from annotator.models import Assignment, Rater
from counterscope.core.models import User
from counterscope_site import demo
from tests.access.visitors import routes


def test_the_demo_is_simulated_throughout_and_every_link_in_it_works(db, client):
    User.objects.create(username="admin", is_superuser=True)
    project = demo.ensure(print)
    assert demo.ensure(print) == project
    assert (
        set(Rater.objects.values_list("kind", flat=True)) == {"simulated"}
        and Assignment.objects.count() > 300
    )
    client.force_login(User.objects.get())
    waiting, visits = ["/"], {}
    while waiting:
        page = client.get(url := waiting.pop(), follow=True)
        assert page.status_code == 200, url
        if page["Content-Type"].startswith("text/html"):
            for link in re.findall(r'<a [^>]*href="(/[^"#]*)', page.text):
                # A few of each kind of page are enough.
                like = visits.setdefault(re.sub(r"\d+|=[^&]*", "", link), set())
                if link not in like and len(like) < 4:
                    like.add(link)
                    waiting.append(link.replace("&amp;", "&"))
    assert len(visits) > 30
    for section in ("items", "rounds", "adjudication", "outputs", "studies", "jobs"):
        assert 'class="empty"' not in client.get(f"/p/demo/{section}/").text, section


def test_an_empty_project_has_no_broken_page(as_lead):
    plain = [route for route in routes() if route.startswith("p/") and route.count("<") == 1]
    for route in plain:
        status = as_lead.get("/" + route.replace("<slug:slug>", "study")).status_code
        assert status in (200, 302, 405) or "adjudication/next" in route, route
    assert "Upload items" in as_lead.get("/p/study/").text
