import shutil
import weakref

import pytest

from apps.classifiers.storage import check_storage, model_open
from apps.installation.models import InstallationState
from apps.server.storage_marker import storage_problem, storage_remember
from config import environment
from ml.errors import InputError
from ml.models import hub
from ml.models.llm.local import local_model
from ml.models.resident import release_resident_model
from tests.support.servers import s3_server

pytestmark = [pytest.mark.django_db, pytest.mark.journey]


@pytest.fixture
def use_storage(settings, monkeypatch, tmp_path):
    def use(place):
        monkeypatch.setenv("SECONDGUESS_STORAGE", str(place))
        settings.STORAGES = settings.STORAGES | {"default": environment.storage(tmp_path)}

    return use


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    """The folder behind the bucket `lab`."""
    (folder := tmp_path / "s3/lab").mkdir(parents=True)
    with s3_server(folder.parent, "key", "secret") as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "key")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield folder


def reopen(classifier):
    release_resident_model()
    return model_open(classifier.folder, classifier.files_digest)


def test_a_model_reaches_another_machine_through_a_bucket(
    build_study, backbone, bucket, use_storage, settings, tmp_path
):
    use_storage("s3://lab/studies")
    check_storage()
    classifier = build_study(backbone, design={"conditions": ["pe"]}).classifier
    assert (bucket / "studies" / classifier.folder / "model.safetensors").is_file()

    settings.HOME = tmp_path
    assert reopen(classifier).hash == classifier.model_hash
    (tmp_path / "cache" / classifier.files_digest / "model.safetensors").write_text("cut short")
    assert reopen(classifier).hash == classifier.model_hash

    use_storage("s3://lab/elsewhere")
    settings.HOME = bucket
    with pytest.raises(InputError, match=r"is missing\. .* the same SECONDGUESS_STORAGE"):
        reopen(classifier)


def test_a_folder_that_is_copied_to_a_bucket_is_recognised_there(bucket, use_storage, tmp_path):
    use_storage(tmp_path / "shared")
    storage_remember()
    marker = InstallationState.load().storage_marker
    shutil.copytree(tmp_path / "shared", bucket / "studies")
    use_storage("s3://lab/studies")
    assert storage_problem(marker) == ""
    use_storage("s3://lab/elsewhere")
    assert "The storage s3://lab/elsewhere is not the one" in storage_problem(marker)


def test_a_bucket_that_refuses_is_named(bucket, use_storage, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    use_storage("s3://lab")
    with pytest.raises(InputError, match="SECONDGUESS_STORAGE: cannot write there"):
        check_storage()


def test_a_model_whose_files_have_changed_is_not_run(build_study, backbone, use_storage, tmp_path):
    use_storage(tmp_path / "shared")
    classifier = build_study(backbone, design={"conditions": ["ne"]}).classifier
    (tmp_path / "shared" / classifier.folder / "prototypes.json").write_text("[]")
    with pytest.raises(InputError, match="have changed since they were stored"):
        reopen(classifier)


def test_an_earlier_model_is_freed_before_the_next_is_loaded_or_trained(
    build_study, backbone, masked_model, monkeypatch
):
    networks, alive, load = [], [], hub._load

    def watched_load(*arguments):
        alive.append(sum(network() is not None for network in networks))
        network, missing = load(*arguments)
        networks.append(weakref.ref(network))
        return network, missing

    monkeypatch.setattr(hub, "_load", watched_load)
    edits = {"backbone": masked_model, "balance": False, "tries": 2}
    design = {"conditions": ["ne"], "protocol": "counterfactual"}
    build_study(backbone, opened=False, model={"kind": "huggingface"}, design=design, edits=edits)
    stored = build_study(backbone, model={"epochs": 1}, design={"conditions": ["ne"]}).classifier
    local_model(masked_model)
    assert not any(network() for network in networks)
    assert reopen(stored).hash == stored.model_hash
    assert alive == [0] * 7


@pytest.mark.parametrize("place", ["s3://", "ftp://lab"])
def test_a_storage_of_another_form_is_refused(use_storage, place):
    with pytest.raises(InputError, match="s3://bucket/prefix"):
        use_storage(place)
