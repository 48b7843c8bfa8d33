"""A project in many scripts. In its Arabic part, no text that a person supplied has a Latin word."""

import io
import json

import yaml
from django.conf import settings
from django.test import Client

from annotator import guidelines, projects, rounds
from annotator.models import Item
from annotator.training import courses, known
from counterscope.tables.reading import read_table
from evaluation import studies
from generation.output_import import import_outputs
from tests import team

# Each message's language, and the way that it must run.
MESSAGES = {
    "@x_12 هذه رسالة تجريبية، فيها 25% من الأرقام (3 من 12)!": ("ar", "rtl"),
    "كلمة" * 120: ("ar", "rtl"),
    "hadhihi risala tajribiya, 3ala fikra!": ("ar", "ltr"),
    "@dana_k זו הודעת ניסיון על iPhone 15, במחיר 3,499 ₪.": ("he", "rtl"),
    "این یک پیام آزمایشی است؛ می‌خواهیم ۱۲۳ را ببینیم.": ("fa", "rtl"),
    "RT یہ ایک آزمائشی پیغام ہے، کیا یہ ٹھیک ہے؟": ("ur", "rtl"),
    "@someone_with_a_long_name https://example.org/a/long/address رسالة بلا لغة": ("und", "rtl"),
    "שלום is how this English message begins.": ("en", "ltr"),
    "An override that never ends: \u202eand all that follows": ("en", "ltr"),
    "W" * 400 + " 👩🏽‍🔬🏳️‍🌈" + "🙂" * 90: ("en", "ltr"),
    "这是一条测试消息，其中没有任何空格。" * 6: ("zh", "ltr"),
    "นี่คือข้อความทดสอบที่ไม่มีช่องว่างระหว่างคำ" * 5: ("th", "ltr"),
    "यह एक परीक्षण संदेश है, जिसमें संयुक्ताक्षर हैं।": ("hi", "ltr"),
}
HANDLED, LONG_WORD = list(MESSAGES)[:2]


def worded(en, ar):
    return {"en": en, "ar": ar}


OPTIONS = [("a", "Yes", "نعم"), ("b", "No", "لا"), ("c", "Not sure!", "ربما!")]
SCHEMA = {
    "name": "scripts",
    "title": "Scripts",
    "show": ["implied_statement"],
    "questions": [
        {
            "name": "verdict",
            "type": "choice",
            "label": worded("Is it hateful?", "هل في الرسالة كراهية؟"),
            "help": worded("Read it first.", "اقرأ الرسالة أولاً."),
            "options": [{"value": value, "label": worded(en, ar)} for value, en, ar in OPTIONS],
        },
        {
            "name": "strength",
            "type": "scale",
            "label": worded("How strong?", "ما شدتها؟"),
            "low": worded("mild", "خفيفة"),
            "high": worded("harsh", "قاسية"),
            **{"min": -1, "max": 2, "optional": True},
        },
    ],
}


def _table(rows):
    return read_table(io.BytesIO("\n".join(map(json.dumps, rows)).encode()), "rows.jsonl")


def _study(project):
    rows = [
        {"item": "0", "language": "ar", "model": "m", "condition": condition, "text": text}
        for condition, text in {"A": "@x_12 هذا رد مهذب (رقم 1).", "B": LONG_WORD}.items()
    ]
    import_outputs(project, _table(rows))
    return studies.open_study(project, "دراسة", model="m", conditions=["A", "B"], overlap=1).round


def _training(project, schema):
    about = {"language": "ar", "fields": {"text": f"{HANDLED} ١"}, "explanation": "@x_12 لا كراهية هنا."}
    known.add(project, [known.draft(schema, "training", {"verdict": "b"}, **about)])
    return courses.open_training(project, "تدريب", schema, pass_mark=75, gates=[])


def build(languages=()):
    """Two people have differed on every message, so that “c” from `ada` leaves each to be adjudicated."""
    project = projects.create_project("scripts", yaml.safe_dump(SCHEMA), name="مشروع (1)")
    rows = [
        {"id": str(n), "language": language, "text": text, "implied_statement": text[:40]}
        for n, (text, (language, _)) in enumerate(MESSAGES.items())
        if not languages or (language in languages and "risala" not in text)
    ]
    team.add_rows(project, rows)
    written = "## الإرشادات\n\n- @x_12 مثال أول.\n- مثال ثانٍ (2)."
    empty = guidelines.latest(project, "scripts")
    guidelines.revise(empty, "ar", written, note="", author=None, in_open_rounds=False)
    main = rounds.open_round(project, "جولة", overlap=3)
    for name, verdict in {"١": "a", "٢": "b"}.items():
        team.label_all(team.member(project, name), main, {"verdict": verdict, "strength": 1})
    people = {
        "ada": team.member(project, "ada", "annotator", "evaluator", "adjudicator"),
        "lead": team.member(project, "lead", "lead"),
    }
    return {
        "main": main.pk,
        "study": _study(project).pk,
        "training": _training(project, main.schema).pk,
        "items": dict(Item.objects.of(project).values_list("text", "pk")),
        "sessions": {name: _session(user) for name, user in people.items()},
    }


def _session(user):
    (client := Client()).force_login(user)
    return client.cookies[settings.SESSION_COOKIE_NAME].value
