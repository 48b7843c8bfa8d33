"""The shapes of the API on quality."""

from typing import Any

from rest_framework import serializers

from annotator.api.items import ItemNameSerializer
from annotator.models import Round
from counterscope.core.api_jobs import JobSerializer


def _figure(about: str | None = None) -> serializers.FloatField:
    return serializers.FloatField(allow_null=True, help_text=about)


def _whole_numbers() -> serializers.ListField:
    return serializers.ListField(child=serializers.IntegerField())


class Labelled(serializers.Serializer):
    def get_fields(self) -> dict[str, Any]:
        """`label` is an attribute of every serializer, so it cannot be declared as a field."""
        about = "Null where the figure is of the whole question."
        return {"label": serializers.JSONField(allow_null=True, help_text=about)} | super().get_fields()


class CoefficientsSerializer(Labelled):
    alpha = _figure()
    fleiss_kappa = _figure()
    gwet = _figure("AC1, or on a scale AC2.")
    exact = _figure()
    units = serializers.IntegerField()
    notes = serializers.ListField(child=serializers.CharField(), help_text="Why a figure is null.")


class KappaSerializer(serializers.Serializer):
    units = serializers.IntegerField()
    kappa = _figure()
    note = serializers.CharField(allow_null=True)


class KappaOfPairSerializer(KappaSerializer):
    first = serializers.IntegerField()
    second = serializers.IntegerField()


class KappaWithRaterSerializer(KappaSerializer):
    question = serializers.CharField()
    rater = serializers.IntegerField()
    name = serializers.CharField()


class KappasSerializer(serializers.Serializer):
    pairs = serializers.IntegerField(help_text="The pairs of raters who share a unit.")
    counted = serializers.IntegerField(help_text="Those with a κ from 10 units or more.")
    median = _figure("Of those counted.")
    histogram = serializers.ListField(
        child=serializers.IntegerField(), help_text="By tenths, from −0.2 to 1."
    )
    matrix = KappaOfPairSerializer(many=True, help_text="Among the 14 raters with the most answers.")


class ConfusionTableSerializer(serializers.Serializer):
    labels = serializers.ListField(child=serializers.JSONField())
    pairs = serializers.ListField(child=_whole_numbers(), help_text="One chose the row, another the column.")
    totals = _whole_numbers()


class QuestionQualitySerializer(serializers.Serializer):
    question = serializers.CharField()
    level = serializers.CharField()
    alpha = _figure()
    units = serializers.IntegerField()
    coefficients = CoefficientsSerializer(many=True)
    kappa = KappasSerializer()
    confusion = ConfusionTableSerializer()


class AgainstMajoritySerializer(serializers.Serializer):
    question = serializers.CharField()
    method = serializers.CharField()
    items = serializers.IntegerField()
    differs = serializers.IntegerField(allow_null=True, help_text="Items where it differs from a majority.")
    settles = serializers.IntegerField(allow_null=True, help_text="Items with no majority that it settles.")
    note = serializers.CharField(allow_null=True)


class AcrossLanguagesSerializer(serializers.Serializer):
    question = serializers.CharField()
    compared = serializers.IntegerField()
    differ = serializers.IntegerField()


class QualitySerializer(serializers.Serializer):
    computed_at = serializers.DateTimeField()
    stale = serializers.BooleanField(help_text="The round has changed since.")
    attention = serializers.DictField(child=serializers.CharField(), help_text="Each page's sentence.")
    raters = serializers.IntegerField()
    tested = serializers.IntegerField(help_text="The raters with enough shared answers to be judged.")
    flagged = serializers.IntegerField()
    answers = serializers.IntegerField()
    timed = serializers.IntegerField(help_text="The answers with a time; imported ones have none.")
    seconds = _figure("The median for an item.")
    questions = QuestionQualitySerializer(many=True)
    aggregators = AgainstMajoritySerializer(many=True)
    translations = AcrossLanguagesSerializer(many=True)


class RaterFlagSerializer(Labelled):
    question = serializers.CharField()
    kind = serializers.CharField(help_text="disagrees, leans or drifts.")
    effect = serializers.FloatField()
    p = serializers.FloatField(help_text="Corrected for all the tests of the round.")


class AlphaWithoutSerializer(serializers.Serializer):
    question = serializers.CharField()
    alpha = _figure()
    alpha_without = _figure()


class StretchOfWorkSerializer(serializers.Serializer):
    answers = serializers.IntegerField()
    agreement = _figure("The share of the others who gave the same answer.")
    others_agreement = _figure("The same among the others, on items with at least two of them.")
    seconds = _figure("The median for an item; null for imported answers.")


class HiddenCheckScoreSerializer(serializers.Serializer):
    right = serializers.IntegerField()
    asked = serializers.IntegerField()
    attention = serializers.IntegerField()
    attention_failed = serializers.IntegerField()


class RaterQualitySerializer(StretchOfWorkSerializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    attention = serializers.CharField()
    tested = serializers.BooleanField()
    flags = RaterFlagSerializer(many=True)
    largest_gain = AlphaWithoutSerializer(allow_null=True, help_text="Where α gains most without them.")
    checks = HiddenCheckScoreSerializer(allow_null=True)


class BiasSerializer(Labelled):
    own = serializers.FloatField(help_text="The label's share of their answers, or their mean on a scale.")
    others = serializers.FloatField(help_text="The others', on the same units.")


class RaterOnQuestionSerializer(AlphaWithoutSerializer):
    units = serializers.IntegerField()
    agreement = _figure()
    others_agreement = _figure()
    bias = BiasSerializer(many=True)


class RaterQualityInFullSerializer(RaterQualitySerializer):
    questions = RaterOnQuestionSerializer(many=True)
    drift = StretchOfWorkSerializer(many=True, help_text="Equal stretches of their timed answers, in order.")


class OpinionSerializer(serializers.Serializer):
    value = serializers.JSONField(allow_null=True)
    probability = serializers.FloatField(help_text="For the majority, its share of the votes.")


class SecondOpinionsSerializer(serializers.Serializer):
    question = serializers.CharField()
    item = ItemNameSerializer()
    majority = OpinionSerializer(allow_null=True)
    dawid_skene = OpinionSerializer(allow_null=True)
    mace = OpinionSerializer(allow_null=True)


class TranslationsGoldSerializer(serializers.Serializer):
    item = ItemNameSerializer()
    value = serializers.JSONField()


class DifferingTranslationsSerializer(serializers.Serializer):
    question = serializers.CharField()
    parallel_id = serializers.CharField()
    translations = TranslationsGoldSerializer(many=True)


class GoldRuleChoiceSerializer(serializers.Serializer):
    rule = serializers.ChoiceField(Round.Rule.values)
    hints = serializers.BooleanField(help_text="Adjudicators see the answers of Dawid–Skene and MACE.")


class GoldRuleSerializer(GoldRuleChoiceSerializer):
    outdated = serializers.BooleanField(help_text="Votes have changed since the fit, or it is unfinished.")
    job = JobSerializer(allow_null=True, help_text="The latest fit.")


class ByQuestion(serializers.Serializer):
    """Its context has the round's `schema`."""

    question = serializers.CharField(required=False)

    def validate_question(self, name: str) -> str:
        if name not in (names := self.context["schema"].names):
            raise serializers.ValidationError(f"The round's questions are {', '.join(names)}.")
        return name
