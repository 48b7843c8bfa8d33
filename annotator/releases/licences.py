"""The licences that Hugging Face and Croissant can name. Any other is published as it was typed."""

import re

_CC = "https://creativecommons.org"
ADDRESSES = {
    **{
        f"cc-{terms}-4.0": f"{_CC}/licenses/{terms}/4.0/"
        for terms in ("by", "by-sa", "by-nc", "by-nd", "by-nc-sa", "by-nc-nd")
    },
    "cc0-1.0": f"{_CC}/publicdomain/zero/1.0/",
    "odc-by": "https://opendatacommons.org/licenses/by/1-0/",
    "odbl": "https://opendatacommons.org/licenses/odbl/1-0/",
    "mit": "https://opensource.org/license/mit",
    "apache-2.0": "https://www.apache.org/licenses/LICENSE-2.0",
}


def identifier(licence: str) -> str:
    """“CC BY 4.0” is cc-by-4.0."""
    name = re.sub(r"[\s-]+", "-", licence.lower())
    return name if name in ADDRESSES else "other"
