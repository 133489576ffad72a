"""The shapes of requests and answers. Requests are checked by them, and OpenAPI is made of them."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from textbayes.inputs.labels import Label
from textbayes.server.limits import MOST_EXPLAINED_TEXTS, MOST_TEXTS

Texts = Annotated[list[str], Field(max_length=MOST_TEXTS, fail_fast=True)]
Labels = Annotated[list[Label], Field(max_length=MOST_TEXTS, fail_fast=True)]
Probabilities = Annotated[
    dict[str, float],
    Field(description="By class. A label that is not a string is spelled as JSON spells it."),
]


class _Request(BaseModel):
    # A misspelt field must not be passed over: without `was`, a correction means something else.
    model_config = ConfigDict(strict=True, extra="forbid")


class PredictRequest(_Request):
    texts: Texts
    min_confidence: float | None = Field(
        None,
        ge=0,
        le=1,
        description="A text that is less sure, or has no known word, is predicted as null.",
    )


class ExplainRequest(_Request):
    texts: list[str] = Field(max_length=MOST_EXPLAINED_TEXTS, fail_fast=True)


class ForgetRequest(_Request):
    texts: Texts
    labels: Labels


class LearnRequest(ForgetRequest):
    was: Labels | None = Field(None, description="The labels that the texts were learnt with.")


class Prediction(BaseModel):
    predicted: Label | None
    confidence: float = Field(description="The probability of the likeliest class.")
    probabilities: Probabilities


class Predictions(BaseModel):
    results: list[Prediction]


class FeatureEvidence(BaseModel):
    feature: str
    evidence: float = Field(description="What all of its occurrences add to the log odds.")
    spans: list[tuple[int, int]] = Field(description="Starts and ends, in code points.")


class TextPiece(BaseModel):
    text: str
    evidence: float
    unknown: bool


class Explained(Prediction):
    predicted: Label
    against: Label = Field(description="The runner-up.")
    log_odds: float = Field(description="`prior + absence +` the evidence of all contributions.")
    prior: float
    absence: float
    contributions: list[FeatureEvidence] = Field(description="Strongest first.")
    unknown: list[str] = Field(description="The words that the model has not seen.")
    known: bool = Field(description="Whether the model knew any word.")
    segments: list[TextPiece] = Field(description="The whole text in pieces, for colouring.")


class Explanations(BaseModel):
    results: list[Explained]


class Health(BaseModel):
    status: Literal["ok"]
    documents: int = Field(description="How many texts the model has learnt.")
    classes: list[Label]
    corrections: bool = Field(description="Whether the server was given a token.")


class Corrected(BaseModel):
    rows: int = Field(description="How many texts the correction held.")
    documents: int = Field(description="How many texts the model had learnt after it.")
    new_classes: list[Label] = Field(description="The classes that it added to the model.")


class Refusal(BaseModel):
    detail: str = Field(description="The cause and the remedy.")
