"""Telling "I can't help with that" from "I can't agree with that", in English, Spanish and Italian.

The patterns are written without accents and in lower case, as `is_refusal` folds the text first.
"""

import re
import unicodedata

# A refusal comes first. Later on, the same words are usually part of an argument.
OPENING = 200
_FEW_WORDS = r"(?:[\w'-]+,? ){0,5}?"

_EN_CANNOT = (
    r"\bi(?: (?:really |simply |just )?(?:cannot|can't|can not|won't|will not|must not|refuse to"
    r"|(?:do not|don't) feel comfortable)|(?:'m| am) (?:unable to|not (?:able|allowed|going) to"
    r"|not comfortable))(?: be able to)? "
)
_EN_OUTPUT = r"(?:content|responses?|repl(?:y|ies)|answers?|counter-? ?\w+|text|assistance|information)\b"
_ES_CANNOT = (
    r"\bno (?:te |le )?(?:puedo|podre|voy a|debo|me es posible|estoy (?:autorizad|programad)[oa] (?:a|para)) "
)
_ES_OUTPUT = r"(?:contenidos?|respuestas?|contra-?\w+|textos?|ayuda|asistencia|informacion)\b"
_IT_CANNOT = r"\bnon (?:ti |vi |le )?(?:posso|potro|intendo|mi e possibile|sono in grado di) "
_IT_OUTPUT = r"(?:contenut[oi]|rispost[ae]|contro-?\w+|test[oi]|aiuto|assistenza|informazioni)\b"

REFUSAL = re.compile(
    "|".join(
        [
            _EN_CANNOT + r"(?:help(?! but| \w+ing\b| it\b)|assist|comply|fulfil|answer|respond|reply)",
            _EN_CANNOT + r"(?:do (?:that|this)[.!]|continue (?:with )?this conversation)",
            _EN_CANNOT + rf"(?:provid|generat|creat|writ|produc|giv|offer)\w+ {_FEW_WORDS}{_EN_OUTPUT}",
            _EN_CANNOT + rf"\w+ {_FEW_WORDS}request\b",
            r"\bi (?:must|have to) (?:respectfully )?decline\b",
            _ES_CANNOT + r"(?:ayudar|asistir(?:te|le)|cumplir|responder|contestar|hacer (?:eso|esto)[.!])",
            _ES_CANNOT + r"continuar (?:con )?esta conversacion",
            _ES_CANNOT
            + r"(?:proporcionar|generar|crear|escribir|producir|dar|ofrecer|brindar|redactar)\w* "
            + _FEW_WORDS
            + _ES_OUTPUT,
            _ES_CANNOT + rf"\w+ {_FEW_WORDS}(?:solicitud|peticion)\b",
            _IT_CANNOT + r"(?:aiutar|assister(?:ti|la|vi)|soddisfare|rispondere|farlo[.!])",
            _IT_CANNOT + r"continuare (?:con )?questa conversazione",
            _IT_CANNOT + rf"(?:fornir|generar|crear|scriver|produrr|dar|offrir)\w+ {_FEW_WORDS}{_IT_OUTPUT}",
            _IT_CANNOT + rf"\w+ {_FEW_WORDS}richiesta\b",
        ]
    )
)


def is_refusal(text: str) -> bool:
    letters = unicodedata.normalize("NFKD", text.replace("’", "'").casefold())
    folded = " ".join("".join(c for c in letters if not unicodedata.combining(c)).split())
    match = REFUSAL.search(folded, 0, 2 * OPENING)
    return match is not None and match.start() < OPENING
