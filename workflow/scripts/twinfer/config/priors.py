"""The types of settings that hold a prior: text in the config, a `Prior` in the code."""

from typing import Annotated

from pydantic import PlainSerializer, PlainValidator, WithJsonSchema

from twinfer.bayes.prior_spec import Prior, parse_prior, signature

_LOCATION = ("flat", "normal", "student_t")
_SCALE = (*_LOCATION, "half_normal", "half_cauchy", "gamma")
_WEIGHT = ("flat", "dirichlet")
_AS_TEXT = PlainSerializer(str, return_type=str)


def _reader(families: tuple[str, ...]) -> PlainValidator:
    return PlainValidator(lambda value: parse_prior(str(value), families))


def _schema(families: tuple[str, ...]) -> WithJsonSchema:
    return WithJsonSchema({"type": "string", "examples": [*map(signature, families)]})


LocationPrior = Annotated[Prior, _reader(_LOCATION), _AS_TEXT, _schema(_LOCATION)]
ScalePrior = Annotated[Prior, _reader(_SCALE), _AS_TEXT, _schema(_SCALE)]
WeightPrior = Annotated[Prior, _reader(_WEIGHT), _AS_TEXT, _schema(_WEIGHT)]
