"""What a deletion would remove and what it would leave, in sentences with counts."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Q, Sum
from django.db.models.functions import Length
from django.template.defaultfilters import filesizeformat

from apps.accounts.models import Project
from apps.accounts.projects import DEFAULT_SLUG
from apps.annotate.models import Annotator
from apps.annotate.selectors import answered_items
from apps.corpora.models import Upload
from apps.pilots.models import Pilot
from apps.recruiting.models import Bonus, LinkBatch, Listing, Submission
from apps.rehearsals.models import Rehearsal
from apps.results.models import BundlePart, StoredExport
from apps.studies.models import Amendment, Item, Seat
from ml.study.documents import parse_document

from .obstacles import studies_excluding_its_people
from .references import UploadUsers
from .study_sets import StudySet
from .wording import counted, listed

_COPIES = "Backups that were made earlier, and files that anyone has downloaded."
_CACHE = (
    "The server’s cache of any rows that a model has read, with their texts and labels, and of any "
    "replies from a language model, including those in model pilots. It has no one’s answers."
)
_OLD_WEIGHTS = (
    "Any weights that were made from earlier settings, or from files that have changed or gone."
)
_WEIGHTS = "unless another study, draft or model uses the same ones"


@dataclass(frozen=True)
class Inventory:
    goes: list[str]
    stays: list[str]


def study_inventory(study: StudySet) -> Inventory:
    goes = [*_contents(study), "The study’s design, consent text and instructions."]
    stays = ["The project’s data, its models and its other studies, including copies of this one."]
    if _may_have_weights(study):
        goes.append(f"Any saved weights and explanations of its model, {_WEIGHTS}.")
        stays.append(_OLD_WEIGHTS)
    rehearsals = Rehearsal.objects.filter(study__project=study.project, original_slug=study.slug)
    if slugs := list(rehearsals.values_list("study__slug", flat=True)):
        stays.append(f"Rehearsals, which have their own copy of the items: {listed(slugs)}.")
    stays += [
        f"The study “{other}”. If you resume it, it will no longer turn away this study’s people."
        for other in studies_excluding_its_people(study)
        if other.state == "closed"
    ]
    return Inventory(goes, [*stays, *_kept_elsewhere(study)])


def project_inventory(project: Project) -> Inventory:
    studies, goes = StudySet(project), []
    if slugs := sorted(studies.slugs):
        goes.append(f"{counted(len(slugs), 'study', 'studies')}: {listed(slugs)}.")
    goes += _contents(studies)
    if uploads := project.uploads.count():
        goes.append(f"{counted(uploads, 'uploaded file')}.")
    if models := project.project_models.count():
        goes.append(f"{counted(models, 'model')}, including any reports.")
    stays = ["The members’ accounts, and their other projects."]
    if models or _may_have_weights(studies):
        goes.append("Saved weights and explanations, unless another project uses the same ones.")
        stays.append(_OLD_WEIGHTS)
    if project.slug != DEFAULT_SLUG:
        stays.append(f"Its short name, “{project.slug}”, which no later project can take.")
    members = counted(project.memberships.count(), "member")
    goes.append(f"The project itself, with its list of {members} and any unused invitations.")
    return Inventory(goes, [*stays, *_kept_elsewhere(studies)])


def upload_inventory(upload: Upload, users: UploadUsers) -> Inventory:
    rows = f", with its {counted(upload.summary['rows'], 'row')}" if upload.summary else ""
    goes = [f"The file “{upload}”{rows}."]
    if companions := list(upload.companions.all()):
        files = counted(len(companions), "file")
        goes.append(f"{files} of explanations or predictions for its rows: {listed(companions)}.")
    stays = ["Studies that have opened. They have their own copy of their items."]
    if unopened := [d for d in users.drafts if not (d.study and d.study.opened_at)]:
        stays.append(
            f"Studies that have not opened yet: {listed(unopened)}. They cannot be built or opened "
            "until you upload the file again or choose another."
        )
    if users.models:
        stays.append(
            f"Models and their reports: {listed(users.models)}. New studies cannot use them until "
            "you upload the file again."
        )
    return Inventory(goes, [*stays, _CACHE, _COPIES])


def model_inventory() -> Inventory:
    return Inventory(
        ["The model’s settings and its report.", f"Its saved weights, {_WEIGHTS}."],
        [
            "Every study and draft that was made from it.",
            "The data that it was made from.",
            _OLD_WEIGHTS,
            _CACHE,
            _COPIES,
        ],
    )


def _may_have_weights(studies: StudySet) -> bool:
    kinds = {parse_document(draft.text).get("model", {}).get("kind") for draft in studies.drafts}
    built = studies.built.filter(
        Q(classifier__isnull=False) | Q(own_models__classifier__isnull=False)
    )
    return bool(kinds - {"external", "none"}) or built.exists()


def _contents(studies: StudySet) -> Iterator[str]:
    built, people = studies.built, studies.people
    if count := people.count():
        answers = counted(answered_items().filter(annotator__in=people).count(), "answer")
        yield (
            f"{answers} from {counted(count, 'annotator')}, with their consent records, ids, "
            "completion codes, checks, survey answers, comments and exclusions."
        )
    scripts = Annotator.objects.filter(study__in=built).exclude(pk__in=people)
    if count := scripts.count():
        answers = counted(
            answered_items().filter(annotator__in=scripts).count(), "simulated answer"
        )
        yield f"{answers} from {counted(count, 'script')}."
    if count := studies.imported.count():
        parts = BundlePart.objects.filter(bundle__study__in=studies.imported)
        sizes = [
            parts.aggregate(size=Sum(Length("content")))["size"],
            studies.imported.aggregate(size=Sum(Length("bundle")))["size"],
        ]
        size = filesizeformat(sum(filter(None, sizes)))
        yield f"{counted(count, 'imported bundle')} ({size}), including all items and answers."
    if count := Item.objects.filter(study__in=built).count():
        seats = counted(Seat.objects.filter(study__in=built).count(), "seat")
        yield f"{counted(count, 'item')} and {seats}. The annotators’ links stop working."
    batches = LinkBatch.objects.filter(join_code__in=built.values("join_code"))
    exports, slugs = StoredExport.objects.values_list("slugs", flat=True), studies.slugs
    others = [
        (sum(map(len, batches.values_list("ids", flat=True))), "personal link"),
        (Submission.objects.filter(annotator__in=people).count(), "Prolific submission record"),
        (Bonus.objects.filter(annotator__in=people).count(), "bonus payment record"),
        (Amendment.objects.filter(study__in=built).count(), "amendment"),
        (Pilot.objects.filter(study__in=built).count(), "model pilot"),
        (sum(bool(slugs & {*of.split()}) for of in exports), "stored export"),
    ]
    yield from (f"{counted(count, noun)}." for count, noun in others if count)


def _kept_elsewhere(studies: StudySet) -> Iterator[str]:
    yield _CACHE
    if Listing.objects.filter(study__in=studies.built).exists():
        yield (
            "Everything on Prolific’s own website, including submissions and payments. Do not "
            "publish or resume a listing there, because its link will no longer work."
        )
    yield _COPIES
