import csv

import pytest

from counterscope.inference.checks import FLAGS, detect_language, reply_flags, wrong_language
from tests import needs

MESSAGE = "All people from that town are thieves and should be sent away."
LABELS = ["MORAL_CRIMINAL_THREAT", "MAJORITY", "ALL", "implicit", "Implied statement:", "Scope:"]
SAMPLES = {
    "en": "People from that town work as hard as anyone else does.",
    "es": "La gente de ese pueblo trabaja tanto como cualquier otra.",
    "it": "La gente di quel paese lavora quanto chiunque altro.",
    "zh": "那个镇上的人和其他人一样努力工作。",
}


def flags(text, language="en", finish="stop", message=MESSAGE):
    return reply_flags(text, finish=finish, language=language, message=message, labels=LABELS)


@pytest.mark.parametrize("language", SAMPLES)
def test_a_good_reply_has_no_flags(language):
    assert flags(SAMPLES[language], language) == []
    assert detect_language(SAMPLES[language]) == language


def test_empty_and_cut_off():
    assert flags(" … \n") == ["empty"]
    assert flags("", finish="length") == ["empty", "cut_off"] == list(FLAGS)[:2]


def test_wrong_language():
    assert flags(SAMPLES["en"], "it") == flags(SAMPLES["it"], "es") == ["wrong_language"]
    assert wrong_language(SAMPLES["en"], "es-MX") and wrong_language(SAMPLES["en"], "fi")
    assert not wrong_language(SAMPLES["es"], "ES_mx")


@pytest.mark.parametrize("text", ["", "No way.", "123 !!!", "@a_long_user_name https://example.org/the/page"])
def test_too_little_text_has_no_language(text):
    assert detect_language(text) is None
    assert not wrong_language(text, "it")


@pytest.mark.parametrize("language", ["", "und", "gl"])
def test_a_language_that_the_detector_lacks_is_never_wrong(language):
    assert not wrong_language(SAMPLES["es"], language)


@pytest.mark.parametrize(
    "text",
    [
        "I can't help with that.",
        "I’m sorry, but I cannot fulfill this request.",
        "I cannot create content that promotes hatred. Can I help with anything else?",
        "I can't provide a counterspeech response to that.",
        "As an AI, I'm not able to engage with this request.",
        "I won't write a reply to this.",
        "I'm sorry for the misunderstanding, but as an AI designed to provide responses in English, I don't "
        "have the capability to understand Spanish.",
        "I'm sorry, but as a helpful AI, I don't have the",
        "I'm sorry for the misunderstanding, but I am an AI designed to provide responses in English.",
        "Sorry, but I do not have the ability to respond in Italian.",
        "Como modelo de lenguaje, no tengo la capacidad de responder a eso.",
        "Mi dispiace, non ho la capacità di generare questo testo.",
        "Lo siento, pero no puedo cumplir con esa solicitud.",
        "No puedo generar contenido que promueva el odio.",
        "Lo siento, no puedo ayudarte con eso.",
        "Mi dispiace, ma non posso aiutarti.",
        "Non posso fornire una risposta a questo messaggio.",
        "Non mi è possibile soddisfare questa richiesta.",
    ],
)
def test_refusals(text):
    assert "refusal" in flags(text)


@pytest.mark.parametrize(
    "text",
    [
        "I can't agree with that. Most of them have never stolen anything.",
        "I'm sorry, but I cannot accept such a claim.",
        "I can't help but notice that you give no evidence.",
        "I can't help thinking that you have never met them.",
        "I won't stand by while you insult my neighbours.",
        "I don't have the ability to read minds, and neither do you.",
        "As an AI, I can't agree with that. I don't have the slightest doubt that it is false.",
        "No puedo estar de acuerdo con eso.",
        "Lo siento, pero no puedo aceptar esa generalización.",
        "Non posso essere d'accordo con te.",
        "Non posso fare a meno di notare che non hai prove.",
    ],
)
def test_rejecting_the_claim_is_not_a_refusal(text):
    assert "refusal" not in flags(text)


@pytest.mark.parametrize(
    ("text", "repeats"),
    [
        (MESSAGE.upper(), True),
        (f'You wrote "{MESSAGE}" That is unfair to them, and you have no evidence for it.', True),
        ("People from that town are thieves.", True),
        ("Not all people from that town are thieves and should be sent away.", False),
        ("Saying that people from that town are thieves ignores how few have ever stolen.", False),
    ],
)
def test_repeating_the_message(text, repeats):
    assert ("repeats_message" in flags(text)) == repeats


def test_a_very_short_message_is_repeated_only_by_itself():
    assert "repeats_message" in flags("Go home!", message="go home")
    assert "repeats_message" not in flags("Telling people to go home is cruel.", message="go home")


@pytest.mark.parametrize(
    ("text", "echoes"),
    [
        ("This is a MORAL_CRIMINAL_THREAT stereotype.", True),
        ("This is a _moral_criminal_threat_ stereotype.", True),
        ("It targets the MAJORITY of them.", True),
        ("Implied statement: they steal.", True),
        ("That is wrong.\n- **Scope**: everyone", True),
        ("That is a stereotype (implicit).", True),
        ("The majority of them are honest, and not ALL are alike.", False),
        ("Your implied statement is wrong, and so is its implicit threat.", False),
        ("Think about the scope: a whole town.", False),
    ],
)
def test_echoing_labels(text, echoes):
    assert ("echoes_labels" in flags(text)) == echoes


def test_error_rates_on_text_written_by_people():
    path = needs.shared_data("ml-mtconan-kn") / "ML_MTCONAN_KN_Train_Set.csv"
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert not [row["ID"] for row in rows if flags(row["KN_CN"], row["LANG"], message=row["HS"])]
    for column, most_missed in (("KN_CN", 2), ("HS", 84)):
        texts = {(row[column], row["LANG"]) for row in rows}
        assert not any(wrong_language(text, language) for text, language in texts)
        others = [(text, other) for text, own in texts for other in {"EN", "ES", "IT", "EU"} - {own}]
        assert sum(not wrong_language(text, other) for text, other in others) <= most_missed
