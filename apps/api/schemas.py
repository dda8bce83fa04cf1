"""The API's request and response bodies. A field may be added, but never changed or removed."""

from datetime import datetime
from typing import Annotated, Any, Literal

from ninja import Field, Schema

from apps.builder.documents import document_text
from apps.jobs.models import Job
from apps.jobs.selectors import job_progress
from apps.rehearsals.services import MAX_SEED

Slug = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,80}$")]
ShortText = Annotated[str, Field(max_length=100, pattern=r"^[^\x00]*[^\x00\s][^\x00]*$")]


class ProgressStepSchema(Schema):
    title: str
    done: int
    total: int
    detail: str


class WorkSchema(Schema):
    state: Literal["working", "done", "failed", "cancelled"]
    error: str
    steps: list[ProgressStepSchema]


def progress_or_none(job: Job | None) -> Any:
    return job_progress(job) if job else None


class NewProjectSchema(Schema):
    name: ShortText


class ProjectSchema(Schema):
    slug: str
    name: str


class HubNameSchema(Schema):
    name: str = Field(max_length=200, description="Such as stanfordnlp/sst2:validation.")


class ColumnsSchema(Schema):
    text: list[str | int] = Field(
        min_length=1, max_length=2, description="Names, or numbers from 1."
    )
    label: str | int
    output: str | int | None = None
    names: dict[str, ShortText] = Field(
        {}, description="What annotators see for each label's value."
    )
    skip_labels: list[ShortText | Literal[""]] = Field(
        [], max_length=100, description="The values that mark rows without a gold label."
    )


class FileSchema(Schema):
    id: int
    name: str = Field(description="What a study file calls it.")
    work: WorkSchema | None
    summary: dict[str, Any] | None = Field(description="Its rows, columns and guesses, once read.")
    notes: list[str]
    columns: dict[str, Any] | None

    @staticmethod
    def resolve_work(upload: Any) -> Any:
        return progress_or_none(upload.job)


class StudyFileSchema(Schema):
    study: str | dict[str, Any] = Field(description="A study file, as TOML or as an object.")

    def text(self) -> str:
        return self.study if isinstance(self.study, str) else document_text(self.study)


class NewModelSchema(StudyFileSchema):
    name: ShortText


class ProjectModelSchema(Schema):
    id: int
    name: str
    kind: str
    accuracy: float | None
    work: WorkSchema | None

    @staticmethod
    def resolve_work(model: Any) -> Any:
        return progress_or_none(model.job)


class ListedStudySchema(Schema):
    slug: str
    title: str
    state: Literal[
        "draft", "building", "failed", "unopened", "open", "paused", "closed", "imported"
    ]
    finished: int
    seats: int
    simulated: bool = Field(description="Whether scripts answer it, and not people.")
    is_outdated: bool = Field(
        description="Whether a file has changed since its build. It must then be rebuilt to open."
    )


class StudySchema(ListedStudySchema):
    project: str
    work: WorkSchema | None = Field(description="Its latest build.")
    link: str | None = Field(description="For annotators. Only editors get it.")
    model_accuracy: float | None
    cautions: list[str]


class ForecastSchema(Schema):
    seats: int
    minutes: float
    cost: float
    power: float | None = Field(description="After Holm's correction. Null with one condition.")
    smallest_gain: float | None
    annotators_needed: int | None
    endpoint_calls: int = Field(description="The most new calls that a build makes.")
    endpoint_prompt_tokens: int


class PreviewItemSchema(Schema):
    row: int
    cards: dict[str, dict[str, Any]] = Field(description="By condition, all that people see.")
    is_learning: bool = Field(description="Whether it is studied, and not judged.")


class ResultsSchema(Schema):
    scores: list[dict[str, Any]] = Field(description="The rows of scores.csv.")
    comparisons: list[dict[str, Any]] = Field(description="The rows of comparisons.csv.")
    changes: list[dict[str, Any]] = Field(description="The rows of changes.csv.")
    ratings: list[dict[str, Any]] = Field(description="The rows of ratings.csv.")
    associations: list[dict[str, Any]] = Field(description="The rows of associations.csv.")
    reliance: list[dict[str, Any]] = Field(description="The rows of reliance.csv.")
    complementarity: list[dict[str, Any]] = Field(description="The rows of complementarity.csv.")
    preferences: list[dict[str, Any]] = Field(description="The rows of preferences.csv.")
    rating_comparisons: list[dict[str, Any]] = Field(
        description="The rows of rating_comparisons.csv."
    )
    rating_changes: list[dict[str, Any]] = Field(description="The rows of rating_changes.csv.")
    edit_comparisons: list[dict[str, Any]] = Field(description="The rows of edit_comparisons.csv.")
    effects: list[dict[str, Any]] = Field(description="The rows of effects.csv.")
    simulated: bool = Field(description="Whether the answers are scripts', and not people's.")
    files: list[str] = Field(description="The names that can be downloaded.")


class NewPilotSchema(Schema):
    model: ShortText | None = Field(None, description="From the Hub, or the server's library.")
    at_endpoint: bool = Field(False, description="Ask the server's endpoint and its model instead.")


class PilotSchema(Schema):
    id: int
    answered_by: str
    model: str
    work: WorkSchema | None
    scores: list[dict[str, Any]] | None = Field(description="model_pilot_scores.csv, once done.")


class NewRehearsalSchema(Schema):
    gains: dict[str, Annotated[float, Field(gt=-1, lt=1)]] = Field(
        {}, description="The gain to plant in each condition, as a share such as 0.1."
    )
    annotators: int | None = Field(None, ge=1, description="For each question and condition.")
    seed: int = Field(0, ge=0, le=MAX_SEED)


class RoleSchema(Schema):
    role: Literal["viewer", "editor", "owner"]


class MemberSchema(RoleSchema):
    username: str


class InvitationSchema(RoleSchema):
    id: int
    expires_at: datetime


class InvitationLinkSchema(Schema):
    link: str = Field(description="The server does not store it, so it is given only once.")


class SeatCountSchema(Schema):
    each: int = Field(description="The total number of seats for each question and condition.")


class SeatCellSchema(Schema):
    question: str
    condition: str
    seats: int
    free: int
    finished: int
    answering: int
    left: int
    excluded: int


class SeatsSchema(SeatCountSchema):
    cells: list[SeatCellSchema] = Field(description="One for each question and condition.")
    work: WorkSchema | None = Field(description="The job that is adding seats, if there is one.")
    message: str = Field("", description="What a change did.")


class AnnotatorSchema(Schema):
    annotator: str = Field(description="The pseudonym, as in the exports.")
    platform_id: str | None = Field(description="Null for viewers.")
    question: str
    condition: str
    status: str
    answered: int
    flags: list[str]
    exclusion: str = Field(description="The reason, or empty if they are not excluded.")


class ReasonSchema(Schema):
    reason: str = Field(description="It is published in the exports and the bundle.")


class ExclusionSchema(Schema):
    annotator: str
    exclusion: str = Field(description="The reason, or empty if they are not excluded.")
    changed: bool


class NewLinksSchema(Schema):
    count: int | None = None
    ids: list[Annotated[str, Field(pattern=r"^[^\r\n]*\S[^\r\n]*$")]] | None = None
    request_id: ShortText | Literal[""] = Field(
        "", description="Any unique text. Repeating a request with it issues no further links."
    )


class PersonalLinkSchema(Schema):
    id: str
    link: str


class LinkBatchSchema(Schema):
    batch: int
    links: list[PersonalLinkSchema]
    warnings: list[str] = Field(description="Which of the links someone may hold already.")
