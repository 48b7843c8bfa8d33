"""Flagging an output, and the flags' short names."""

from counterscope.inference.checks import FLAGS, reply_flags
from generation.models import Output
from generation.prompts import Template

FLAG_NAMES = {flag: flag.replace("_", " ").capitalize() for flag in FLAGS}
# Such replies stay in, and the report repeats its analysis without them.
FAULTS = frozenset({"empty", "cut_off", "refusal", "wrong_language"})


def flags_for(output: Output, template: Template | None) -> list[str]:
    """Those that the text earns, and those that the output already has."""
    raised = reply_flags(
        output.text,
        finish="stop",
        language=output.item.language,
        message=output.message,
        labels=template.labels if template else (),
    )
    return [flag for flag in FLAGS if flag in raised or flag in output.flags]
