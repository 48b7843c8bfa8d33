"""Hides who a message names or links to."""

import re

HANDLE, LINK = "@USER", "[URL]"
# A link's last character is not the punctuation that follows it in a sentence.
_LINK = re.compile(
    r"""(?:https?://|(?<![\w.@])(?:www\.|pic\.twitter\.com/|t\.co/|bit\.ly/|youtu\.be/))"""
    r"""[^\s<>"“”]*[^\s<>"“”.,;:!?'’)\]…]""",
    re.IGNORECASE,
)
# Not the @ inside a word or an address, as in "tod@s". A handle may name its server, as on Mastodon.
# A name is in one kind of script, since Chinese and Japanese put no space after it.
_NAME = r"(?:[^\W\u3040-\u9fff]+(?:[.@-][^\W\u3040-\u9fff]+)*|[\u3040-\u9fff]+)"
_HANDLE = re.compile(rf"(?<![^\W\u3040-\u9fff])[@＠]{_NAME}")
_RETWEET = re.compile(r"\bRT(?=@\w)")


def masked(text: str) -> str:
    """The text with its @handles and links replaced. Masking it again changes nothing."""
    return _HANDLE.sub(HANDLE, _RETWEET.sub("RT ", _LINK.sub(LINK, text)))
