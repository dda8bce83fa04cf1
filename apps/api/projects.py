"""API routes for projects, their files and their models."""

from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import File, Form, Router, Status, UploadedFile

from apps.accounts.access import project_or_404, projects_of, researcher_of
from apps.accounts.pages import download
from apps.accounts.projects import project_create
from apps.builder.training import model_create, model_report_archive
from apps.corpora import uploads
from apps.corpora.columns import column_index, columns_confirm
from apps.lifecycle.deleting import upload_delete_if_idle

from . import schemas
from .schemas import Slug

router = Router()


@router.get("/projects", response=list[schemas.ProjectSchema], tags=["Projects"])
def list_projects(request: HttpRequest) -> Any:
    return projects_of(researcher_of(request))


@router.post("/projects", response={201: schemas.ProjectSchema}, tags=["Projects"])
def create_project(request: HttpRequest, body: schemas.NewProjectSchema) -> Any:
    """Create a project, with you as its owner."""
    return Status(201, project_create(name=body.name, owner=researcher_of(request)))


@router.get("/projects/{project}/files", response=list[schemas.FileSchema], tags=["Files"])
def list_files(request: HttpRequest, project: Slug) -> Any:
    return project_or_404(request, project).uploads.select_related("job")


@router.post("/projects/{project}/files", response={202: schemas.FileSchema}, tags=["Files"])
def upload_file(
    request: HttpRequest,
    project: Slug,
    file: File[UploadedFile],
    about: Form[int | None] = None,
    condition: Form[str] = "",
    encoding: Form[str] = "",
    replace: Form[bool] = False,
) -> Any:
    """Upload a file, which a study file can name at once.

    For a file of explanations that the builder should offer, set `about` to the id of the file of
    texts that they explain. That file's columns must be confirmed. `encoding` overrides the
    detected one. With `replace`, the file takes the place of another of the same name.
    """
    found = project_or_404(request, project)
    texts = None if about is None else get_object_or_404(found.uploads, pk=about)
    made = uploads.upload_create(
        project=found,
        file=file,
        about=texts,
        condition=condition,
        encoding=encoding,
        replace=replace,
    )
    return Status(202, made)


@router.post("/projects/{project}/hub", response={202: schemas.FileSchema}, tags=["Files"])
def fetch_from_the_hub(request: HttpRequest, project: Slug, body: schemas.HubNameSchema) -> Any:
    made = uploads.upload_from_hub(project=project_or_404(request, project), name=body.name)
    return Status(202, made)


@router.get("/projects/{project}/files/{id}", response=schemas.FileSchema, tags=["Files"])
def get_file(request: HttpRequest, project: Slug, id: int) -> Any:
    return get_object_or_404(project_or_404(request, project).uploads, pk=id)


@router.put("/projects/{project}/files/{id}/columns", response=schemas.FileSchema, tags=["Files"])
def confirm_columns(
    request: HttpRequest, project: Slug, id: int, body: schemas.ColumnsSchema
) -> Any:
    """Confirm a file's columns. Only the builder's pages need this: a study file names its own."""
    upload = get_file(request, project, id)
    columns_confirm(
        upload,
        texts=[column_index(upload, column) for column in body.text],
        label=column_index(upload, body.label),
        output=None if body.output is None else column_index(upload, body.output),
        names=body.names,
        skip_labels=body.skip_labels,
    )
    return upload


@router.delete("/projects/{project}/files/{id}", response={204: None}, tags=["Files"])
def delete_file(request: HttpRequest, project: Slug, id: int) -> Any:
    """Delete a file and its explanation files, unless a running build or model reads them."""
    upload_delete_if_idle(get_file(request, project, id))
    return Status(204, None)


@router.get(
    "/projects/{project}/models", response=list[schemas.ProjectModelSchema], tags=["Models"]
)
def list_models(request: HttpRequest, project: Slug) -> Any:
    return project_or_404(request, project).project_models.defer("report", "report_files")


@router.post(
    "/projects/{project}/models", response={202: schemas.ProjectModelSchema}, tags=["Models"]
)
def train_model(request: HttpRequest, project: Slug, body: schemas.NewModelSchema) -> Any:
    """Train and evaluate a study file's model. A study with the same settings then reuses it."""
    found = project_or_404(request, project)
    model = model_create(project=found, name=body.name, text=body.text(), is_confirmed=True)
    return Status(202, model)


@router.get("/projects/{project}/models/{id}", response=schemas.ProjectModelSchema, tags=["Models"])
def get_model(request: HttpRequest, project: Slug, id: int) -> Any:
    return get_object_or_404(list_models(request, project), pk=id)


@router.get("/projects/{project}/models/{id}/report.zip", tags=["Models"])
def download_report(request: HttpRequest, project: Slug, id: int) -> Any:
    model = get_object_or_404(list_models(request, project).exclude(accuracy=None), pk=id)
    return download("report.zip", model_report_archive(model))
