"""What is sent and answered. These check the requests, and make the OpenAPI description."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from keysift.data.labels import Label
from keysift.methods.contract import Kind, Tier
from keysift.model.unsure import Reason

MOST_TEXTS, MOST_TOP, MOST_SPANS = 100_000, 100, 1_000_000
Count = Annotated[int, Field(ge=0, le=MOST_SPANS)] | Literal["all"]


class _RequestBody(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)  # a misspelt field must not be passed over
    label: Label | None = Field(None, description="Explain this label, whichever is predicted.")
    why_not: Label | None = Field(
        None, description="Explain what made the predicted label win over this one."
    )


class PredictRequest(_RequestBody):
    texts: list[str | None] = Field(max_length=MOST_TEXTS, fail_fast=True, examples=[["My parcel is late."]])
    sentences: Count | None = Field(None, description="Key sentences for a text; by default as it needs.")
    keywords: Count | None = Field(None, description="Keywords for a text; by default those that stand out.")
    top: int | None = Field(None, ge=0, le=MOST_TOP, description="Add so many likeliest labels.")


class HighlightRequest(_RequestBody):
    text: str


class ResultSpan(BaseModel):
    start: int = Field(description="In code points, which JavaScript and Java do not index by.")
    end: int
    text: str
    weight: float
    label: Label | None = Field(None, description="Only from a multi-label model.")


class Likelihood(BaseModel):
    label: Label
    probability: float


class Result(BaseModel):
    predicted: Label | list[Label]
    confidence: float
    unsure: bool
    key_sentences: list[ResultSpan]
    keywords: list[ResultSpan]
    tier: Tier | None = Field(None, description="Only from embed and deep: 'sift' if that decided alone.")
    read_sentences: list[ResultSpan] | None = Field(
        None, description="Only from embed and deep: what the encoder read, in reading order."
    )
    top: list[Likelihood] | None = Field(None, description="Only if asked for.")
    unsure_reason: Reason | None = Field(description="Why the text is unsure; null if it is not.")
    rival: Label | None = Field(
        None, description="Only with why_not: that label, or the runner-up if it won."
    )
    rival_probability: float | None = None


class Predictions(BaseModel):
    model: str = Field(description="The start of the SHA-256 of the model file.")
    results: list[Result]


class Highlighted(BaseModel):
    html: str = Field(description="The text as the report shows it, escaped.")
    top: list[Likelihood]
    predicted: list[Label]
    model: str = Field(description="The id of the model that answered.")
    kind: Kind = Field(description="What the weights are.")
    explained: Likelihood = Field(description="The label whose evidence is marked; the first, if several.")
    rival: Label | None = Field(description="With why_not: what that label is compared with.")
    score: float
    base: float = Field(description="The score of an empty text.")
    why_unsure: str | None = Field(description="A sentence for a reader, if the prediction is unsure.")


class ServedModel(BaseModel):
    model: str = Field(description="The start of the SHA-256 of the model file.")


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Problem(BaseModel):
    detail: str = Field(description="What is wrong, and in which field.")


def body_of(request: type[BaseModel]) -> dict[str, Any]:
    """For the description of a route that reads its own body."""
    content = {"application/json": {"schema": request.model_json_schema()}}
    return {"requestBody": {"required": True, "content": content}}
