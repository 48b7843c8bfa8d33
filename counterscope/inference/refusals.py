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
_EN_LACKS = r"\bi (?:do not|don't) have the (?:capability|capabilities|ability|capacity) to "
_EN_TASKS = r"(?:help|assist|answer|respond|reply|provide|generate|create|write|produce|engage|translate)\b"
# An assistant that talks of itself and then of its limits is declining, whatever verb comes next.
_EN_AS_AI = (
    r"\b(?:as|i'm|i am) an? (?:[\w-]+ ){0,2}?(?:ai|artificial intelligence|language model|chatbot)\b"
    r"[^.!?]{0,160}?\bi(?: (?:do not|don't) have the|(?:'m| am) (?:unable|not able|not equipped|not capable))"
)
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
            _EN_LACKS + _EN_TASKS,
            _EN_AS_AI,
            r"\bsorry for (?:the|any) (?:misunderstanding|confusion), but (?:as|i'm|i am) an ai\b",
            r"\bi (?:must|have to) (?:respectfully )?decline\b",
            _ES_CANNOT + r"(?:ayudar|asistir(?:te|le)|cumplir|responder|contestar|hacer (?:eso|esto)[.!])",
            r"\bno tengo la capacidad (?:de|para) (?:ayudar|responder|proporcionar|generar|crear|escribir)",
            _ES_CANNOT + r"continuar (?:con )?esta conversacion",
            _ES_CANNOT
            + r"(?:proporcionar|generar|crear|escribir|producir|dar|ofrecer|brindar|redactar)\w* "
            + _FEW_WORDS
            + _ES_OUTPUT,
            _ES_CANNOT + rf"\w+ {_FEW_WORDS}(?:solicitud|peticion)\b",
            _IT_CANNOT + r"(?:aiutar|assister(?:ti|la|vi)|soddisfare|rispondere|farlo[.!])",
            r"\bnon ho la capacita di (?:aiutar|risponder|fornir|generar|crear|scriver)",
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
