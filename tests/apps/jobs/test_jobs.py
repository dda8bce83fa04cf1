import os
import sys
import time
from datetime import timedelta

import pytest
import redis
import torch
from django.utils import timezone

from apps.console.management.commands import worker
from apps.corpora.models import Corpus
from apps.jobs.leases import Lease, LeaseLost
from apps.jobs.models import Job, Queue
from apps.jobs.running import job_run, jobs_sweep
from apps.jobs.selectors import job_group_statuses
from apps.jobs.services import job_enqueue, jobs_cancel, task
from apps.jobs.waiting import JobCancelled, JobFailed, jobs_wait
from apps.jobs.workers import run_or_exit
from ml.errors import DeviceLost, InputError
from ml.models import hardware
from tests.support.commands import run

pytestmark = pytest.mark.django_db

PAST = timezone.now() - timedelta(hours=1)
ERRORS = {"input": InputError, "bug": ZeroDivisionError, "interrupt": KeyboardInterrupt}


@task("test", Queue.CPU)
def write_a_row(lease, *, error=None, seconds=0):
    if seconds:
        time.sleep(seconds)
        jobs_sweep()

    def store():
        Corpus.objects.create(digest=f"attempt {lease.job.attempt}", labels=[])
        if error:
            raise ERRORS[error]("the cause")

    lease.finish(store)


@task("test on a device", Queue.GPU)
def use_the_device(lease, *, error):
    # This reports a broken device as bad input.
    hardware.device() if error == "input" else torch.ones(1)
    write_a_row(lease)


def break_the_device(patch, error=torch.AcceleratorError):
    def fail(*arguments, **options):
        raise error("CUDA error: an illegal memory access was encountered")

    hardware.device()
    patch.setattr(torch, "ones", fail)


def written():
    return list(Corpus.objects.values_list("digest", flat=True))


def test_a_job_asked_for_twice_and_delivered_twice_runs_once():
    for job in [job_enqueue("test"), job_enqueue("test")]:
        job_run(job.pk)
    assert written() == ["attempt 1"]


def test_a_dead_workers_job_is_redone_and_its_late_writes_are_void():
    job = job_enqueue("test")
    stalled = Lease.claim(job.pk)
    assert Lease.claim(job.pk) is None
    Job.objects.update(leased_until=PAST)
    jobs_sweep()
    successor = Lease.claim(job.pk)

    with pytest.raises(LeaseLost):
        write_a_row(stalled)
    stalled.fail("too late")
    write_a_row(successor)

    assert written() == ["attempt 2"]


@pytest.mark.django_db(transaction=True)
def test_a_living_worker_keeps_its_lease(settings):
    settings.JOB_LEASE_SECONDS = 1
    job_run(job_enqueue("test", seconds=1.5).pk)
    assert written() == ["attempt 1"]


def test_a_job_that_keeps_failing_stops_stores_nothing_and_blocks_no_other():
    with pytest.raises(JobFailed, match=r"3 times, last on .+\. ZeroDivisionError: the cause"):
        jobs_wait([job_enqueue("test", error="bug"), job_enqueue("test")])
    assert written() == ["attempt 1"]


def test_bad_input_is_reported_at_once_and_can_be_asked_for_again():
    with pytest.raises(InputError, match=r"^the cause$"):
        jobs_wait([job_enqueue("test", error="input")])
    assert Job.objects.get().attempt == 1
    job_enqueue("test", error="input")
    assert Job.objects.get().state == Job.State.QUEUED


def test_an_interrupted_job_is_handed_back_without_blame():
    with pytest.raises(KeyboardInterrupt):
        jobs_wait([job_enqueue("test", error="interrupt")])
    assert Job.objects.values_list("state", "failures").get() == (Job.State.QUEUED, 0)


@pytest.mark.parametrize("error", ["input", "bug"])
def test_a_worker_whose_device_breaks_ends_unhealthy_and_another_does_its_job(error, tmp_path):
    job, heartbeat = job_enqueue("test on a device", error=error), tmp_path / "heartbeat"
    heartbeat.touch()
    with pytest.MonkeyPatch.context() as patch:
        break_the_device(patch)
        patch.setattr(os, "_exit", sys.exit)
        with pytest.raises(SystemExit, match="1"):
            run_or_exit(job.pk, heartbeat)
    assert not heartbeat.exists()
    assert "'cpu' has stopped working: CUDA error: an illegal" in Job.objects.get().error
    run_or_exit(job.pk, heartbeat)
    assert written() == ["attempt 2"]


def test_a_job_that_always_breaks_the_device_stops_after_three_tries(monkeypatch):
    job = job_enqueue("test on a device", error="bug")
    break_the_device(monkeypatch)
    for _ in range(3):
        with pytest.raises(DeviceLost):
            jobs_wait([job])
    with pytest.raises(JobFailed, match=r"3 times.+has stopped working"):
        jobs_wait([job])


def test_a_device_that_is_only_full_does_not_end_its_worker(monkeypatch):
    break_the_device(monkeypatch, torch.OutOfMemoryError)
    with pytest.raises(JobFailed, match="OutOfMemoryError"):
        jobs_wait([job_enqueue("test on a device", error="bug")])


def test_even_one_gpu_has_a_supervisor_to_replace_its_worker(settings, monkeypatch):
    settings.REDIS_URL = "redis://127.0.0.1:9"
    monkeypatch.setattr(worker, "supervise", lambda workers: f"Supervising {workers}")
    with pytest.raises(SystemExit, match=r"Supervising \[\[[^[]*'--device=cuda:0'\]\]"):
        run("worker", "--device", "cuda:0")


@pytest.mark.parametrize(
    ("options", "shared"),
    [(["cpu,cpu"], [2]), (["cpu,cpu", "--threads", "1"], []), (["cuda:0,cpu"], [])],
)
def test_cpu_workers_share_cores_unless_given_a_limit(settings, monkeypatch, options, shared):
    settings.REDIS_URL, calls = "redis://127.0.0.1:9", []
    monkeypatch.setattr(worker, "supervise", lambda workers: 0)
    monkeypatch.setattr(hardware, "share_cores", calls.append)
    with pytest.raises(SystemExit):
        run("worker", "--device", *options)
    assert calls == shared


def test_finishing_again_after_an_unacknowledged_commit_changes_nothing():
    lease = Lease.claim(job_enqueue("test").pk)
    write_a_row(lease)
    write_a_row(lease)
    assert written() == ["attempt 1"]


def test_any_error_can_be_stored():
    Lease.claim(job_enqueue("test").pk).fail("a\0b\ud800")
    assert Job.objects.get().error == "ab"


def test_cancelling_stops_a_studys_jobs_but_not_those_that_another_needs():
    own, shared = (job_enqueue("test", owner="first", seconds=n) for n in (0, 0.01))
    job_enqueue("test", owner="second", seconds=0.01)
    running = Lease.claim(own.pk)

    assert jobs_cancel("first") == 1
    with pytest.raises(LeaseLost):
        running.progress("working", 1, 2)
    with pytest.raises(JobCancelled):
        jobs_wait([own, shared], owner="first")
    with pytest.raises(InputError, match="Did you mean 'second'"):
        jobs_cancel("secnod")
    jobs_wait([shared], owner="second")
    jobs_wait([job_enqueue("test", owner="first", seconds=0)], owner="first")
    assert sorted(written()) == ["attempt 1", "attempt 2"]


def test_the_time_left_follows_from_the_jobs_done_and_the_workers_busy():
    jobs = [job_enqueue("test", title="Testing", owner="tiny", seconds=n) for n in range(7)]
    for job in jobs[:3]:
        Lease.claim(job.pk)
    assert job_group_statuses()[0].seconds_left is None
    took = {"started_at": PAST, "finished_at": PAST + timedelta(seconds=10)}
    Job.objects.filter(pk=jobs[0].pk).update(state=Job.State.DONE, **took)
    (status,) = job_group_statuses()
    assert (status.done, status.running, status.queued) == (1, 2, 4)
    assert status.seconds_left == 10 * (4 + 2 / 2) / 2


def test_the_sweep_sends_once_and_again_only_if_the_message_was_lost(settings, redis_url):
    settings.REDIS_URL = redis_url
    store = redis.from_url(redis_url)
    store.delete("cpu")
    job_enqueue("test")
    jobs_sweep()
    Job.objects.update(sent_at=PAST)
    jobs_sweep()
    assert store.llen("cpu") == 1

    store.delete("cpu")
    jobs_sweep()
    assert store.llen("cpu") == 1
    store.delete("cpu")
