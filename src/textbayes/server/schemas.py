"""The shapes of requests and answers. Requests are checked by them, and OpenAPI is made of them."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from textbayes.explain.wording import Wording
from textbayes.inputs.labels import Label
from textbayes.server.limits import MOST_EXPLAINED_TEXTS, MOST_TEXTS

Texts = Annotated[list[str], Field(max_length=MOST_TEXTS, fail_fast=True)]
Labels = Annotated[list[Label], Field(max_length=MOST_TEXTS, fail_fast=True)]
LabelsOrLists = Annotated[list[Label | list[Label]], Field(max_length=MOST_TEXTS, fail_fast=True)]
Predicted = Annotated[
    Label | list[Label], Field(description="A list, likeliest first, if a text can have several.")
]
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
        default=None,
        ge=0,
        le=1,
        description="A text that is less sure, or has no known word, is predicted as null.",
    )
    precision: float | dict[str, float] | None = Field(
        default=None,
        description="Predict null unless the labels given can be promised to be right so often: "
        "all of them, or by class.",
    )
    thresholds: dict[str, float] | None = Field(
        default=None,
        description="By class. A text gets it exactly when its probability reaches this.",
    )
    familiar: bool = Field(
        default=False, description="Say whether each text is like the training texts."
    )


class SharesRequest(_Request):
    texts: Texts
    by: Labels | None = Field(None, description="Each text's group, such as its day or product.")


class ExplainRequest(_Request):
    texts: list[str] = Field(max_length=MOST_EXPLAINED_TEXTS, fail_fast=True)
    label: Label | None = Field(None, description="The class to explain. By default the likeliest.")


class ForgetRequest(_Request):
    texts: Texts
    labels: LabelsOrLists | None = Field(
        None, description="Without them, each text loses all that it is remembered to be taught."
    )


class LearnRequest(_Request):
    texts: Texts
    labels: LabelsOrLists
    was: LabelsOrLists | None = Field(
        None, description="The labels that the texts were learnt with."
    )
    replace: bool = Field(
        default=False,
        description="Each text ends with just this label, whatever it is remembered to be taught. "
        "Sent again, the request changes nothing.",
    )


class _Answer(BaseModel):
    predicted: Predicted | None
    confidence: float | list[float] = Field(description="The probability of what is predicted.")
    probabilities: Probabilities


class Prediction(_Answer):
    familiar: bool | None = Field(None, description="Only if it was asked for.")


class Predictions(BaseModel):
    results: list[Prediction]
    notes: list[str] = Field([], description="Only if a precision cannot be promised, or on drift.")


class GroupShare(BaseModel):
    group: Label | None
    label: Label
    share: float
    low: float = Field(description="With `high`, the 95 % interval.")
    high: float
    rows: int = Field(description="How many texts the group has.")


class GroupShares(BaseModel):
    results: list[GroupShare]
    notes: list[str] = Field([], description="Only if the texts have drifted.")


class FeatureEvidence(BaseModel):
    feature: str
    evidence: float = Field(description="What all of its occurrences add to the log odds.")
    spans: list[tuple[int, int]] = Field(description="Starts and ends, in code points.")


class TextPiece(BaseModel):
    text: str
    evidence: float
    unknown: bool


class Taught(BaseModel):
    labels: list[Label]
    times: int = Field(description="How many copies of the text the model has learnt.")


class Explained(_Answer):
    predicted: Predicted
    label: Label = Field(description="The class that is explained.")
    against: Label | None = Field(description="The likeliest other class, or null for its absence.")
    log_odds: float = Field(description="`prior + absence +` the evidence of all contributions.")
    prior: float
    absence: float
    contributions: list[FeatureEvidence] = Field(description="Strongest first.")
    unknown: list[str] = Field(description="The words that the model has not seen.")
    known: bool = Field(description="Whether the model knew any word.")
    segments: list[TextPiece] = Field(description="The whole text in pieces, for colouring.")
    familiar: bool | None = Field(description="Null if the model cannot tell.")
    wording: Wording = Field(description="The same in plain words, one line for each word.")
    taught: Taught | None = Field(description="Null unless the model remembers this very text.")


class Explanations(BaseModel):
    results: list[Explained]


class Health(BaseModel):
    status: Literal["ok"]
    documents: int = Field(description="How many texts the model has learnt.")
    classes: list[Label]
    multilabel: bool = Field(description="Whether a text has a list of labels.")
    corrections: bool = Field(description="Whether the server was given a token.")
    fixed: str | None = Field(description="Why the model cannot be corrected, if it cannot.")
    edition: str = Field(description="It changes whenever the model does.")


class Corrected(BaseModel):
    rows: int = Field(description="How many texts the correction held.")
    documents: int = Field(description="How many texts the model had learnt after it.")
    new_classes: list[Label] = Field(description="The classes that it added to the model.")


class Refusal(BaseModel):
    detail: str = Field(description="The cause and the remedy.")
