"""The two ways in which a worker writes statements: with a fine-tuned model, or few-shot."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from annotator.models import Item
from counterscope.inference.loading import explained
from counterscope.inference.refusals import is_refusal
from counterscope.inference.seq2seq.bases import is_seq2seq
from counterscope.inference.seq2seq.flags import flagged, words
from generation.engines import engine_for, local_name
from generation.models import Extraction, Extractor
from generation.statements import few_shot, files, model_names

# With one of these there is nothing for validators to correct, so the item stays empty.
UNUSABLE = {"empty", "refusal", "unsupported_language"}


def write(model: str, extractor: Extractor | None, items: Sequence[Item]) -> Iterator[Extraction]:
    """An unsaved extraction for each item, as it is finished."""
    if extractor:
        written = _fine_tuned(files.local_folder(extractor, extractor.weights), items)
    elif not model_names.is_endpoint(model) and is_seq2seq(local_name(model)):
        written = _fine_tuned(model, items)
    else:
        written = _few_shot(model, items)
    for extraction in written:
        extraction.model = model
        if UNUSABLE.intersection(extraction.flags):
            extraction.statement = ""
        yield extraction


def _fine_tuned(source: str | Path, items: Sequence[Item]) -> Iterator[Extraction]:
    with explained(str(source)):
        from counterscope.inference.seq2seq.extraction import open_extractor

        loaded = open_extractor(source)
        known = [item for item in items if loaded.supports(item.language)]
        outputs = dict(
            zip(known, loaded.extract([(item.text, item.language) for item in known]), strict=True)
        )
    for item in items:
        output = outputs.get(item)
        text, flags = (output.text, list(output.flags)) if output else ("", ["unsupported_language"])
        # Many statements are too short for their language to be detected.
        if output and loaded.languages and item.language not in loaded.languages:
            flags.append("untrained_language")
        text = text.replace("\0", "")  # a byte-level vocabulary can spell it, and PostgreSQL refuses it
        yield Extraction(item=item, revision=loaded.revision, reply=text, statement=text, flags=flags)


def _few_shot(model: str, items: Sequence[Item]) -> Iterator[Extraction]:
    engine = engine_for(model)
    prompts = [few_shot.prompt_for(item.text, item.language) for item in items]
    for index, completion in engine.generate(prompts, few_shot.SAMPLING):
        item, statement = items[index], few_shot.statement_in(completion.text)
        # A reply that runs on after its first line has still finished the statement.
        is_last = completion.text.rstrip(few_shot.WRAPPING).endswith(statement)
        cut_off = completion.finish == "length" and is_last
        flags = list(flagged(statement, item.text, item.language, cut_off=cut_off).flags)
        if any(words(statement) == words(answer) for _, answer in prompts[index].examples):
            flags.append("example")
        if is_refusal(completion.text):
            flags = ["refusal"]
        yield Extraction(
            item=item,
            revision=engine.revision,
            prompt=completion.rendered,
            reply=completion.text,
            statement=statement,
            flags=flags,
        )
