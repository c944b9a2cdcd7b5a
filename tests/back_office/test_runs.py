"""What surrounds the learning, with `adapt` replaced by models whose quality is known."""

from datetime import UTC, datetime, timedelta

import pytest
import torch
from django.core.files.storage import default_storage

from occupancy.models import Lot
from tests.back_office.conftest import perform
from tests.support import lot
from tests.support.platform import Installed
from training.jobs.dispatch import HEARTBEAT_TIMEOUT_S, dispatch_jobs
from training.jobs.reporting import ClaimLost
from training.learning import adaptation
from training.learning.export import export_model
from training.learning.networks import load_network
from training.models import Label, ModelVersion, TrainingFrame, TrainingRun


@pytest.fixture(scope="module")
def models(model):
    def variant(sign):
        networks = {spec.name: load_network(model, spec) for spec in model.manifest.networks}
        with torch.no_grad():
            for network in networks.values():
                for parameter in network.head.classifier.parameters():
                    parameter *= sign
        return export_model(
            model.manifest.model_copy(update={"metadata": {"adapted": {}}}), networks
        )

    return {"good": variant(1), "backwards": variant(-1)}


@pytest.fixture
def retrain(installed, admin, models, monkeypatch):
    def run(quality, meanwhile=lambda: None):
        def adapt(model, frames, report, seed):
            run.trained_on = {frame.name for frame in frames}
            meanwhile()
            return models[quality]

        monkeypatch.setattr(adaptation, "adapt", adapt)
        key = admin.post(f"{installed.api}/runs/").json()["key"]
        perform(TrainingRun, key)
        return admin.get(f"{installed.api}/runs/{key}/").json()["report"]

    return run


def active(installed, admin):
    return [
        v["number"]
        for v in admin.get(f"{installed.api}/models/").json()["results"]
        if v["is_active"]
    ]


def test_only_a_better_model_goes_live_by_itself_and_it_can_be_rolled_back(
    installed, admin, upload, retrain
):
    upload(lot.labelled_files(10))
    TrainingFrame.objects.update(conditions=["sunny"])
    worse = retrain("backwards")
    assert (worse["verdict"], worse["held_out"], active(installed, admin)) == ("worse", "days", [])
    assert not retrain.trained_on & {
        frame.unique_name for frame in TrainingFrame.objects.filter(split="test")
    }
    assert (worse["overall"]["candidate"]["errors"], worse["overall"]["active"]["errors"]) == (
        60,
        0,
    )
    assert [group["name"] for group in worse["by_camera"] + worse["by_condition"]] == [
        "Gate",
        "sunny",
    ]
    assert (
        admin.get(f"{installed.api}/labels/{worse['mistakes'][0]['label']}/crop/").status_code
        == 200
    )

    installed.show(lot.frame())
    admin.post(f"{installed.api}/models/1/promote/")
    installed.show(lot.frame(), 30)
    assert installed.states(30)["A1"] == "free"

    better = retrain("good")
    assert (better["verdict"], better["compared_with"], active(installed, admin)) == (
        "better",
        1,
        [2],
    )
    assert [
        admin.post(f"{installed.api}/models/roll-back/").json().get("active", "refused")
        for _ in range(3)
    ] == [1, None, "refused"]
    installed.show(lot.frame(), 60)
    assert installed.states(60) == lot.states()


def test_with_no_labels_from_people_it_says_that_the_evidence_is_too_little(
    installed, admin, retrain
):
    assert "no frames" in admin.post(f"{installed.api}/runs/").json()["detail"]
    installed.show(lot.frame())
    report = retrain("good")
    assert (report["verdict"], report["promoted"], len(retrain.trained_on)) == (
        "too_little_evidence",
        False,
        1,
    )


def test_a_version_downloads_whole_and_a_damaged_one_cannot_go_live(
    installed, admin, retrain, models
):
    installed.show(lot.frame())
    retrain("good")
    assert (
        b"".join(admin.get(f"{installed.api}/models/1/file/").streaming_content)
        == models["good"].to_bytes()
    )
    with default_storage.open(ModelVersion.objects.get().storage_key, "r+b") as file:
        file.write(b"damage")
    assert "damaged" in admin.post(f"{installed.api}/models/1/promote/").json()["detail"]
    assert active(installed, admin) == []
    Lot.objects.update(model_key=ModelVersion.objects.get().storage_key)
    assert retrain("good")["compared_with"] is None


def test_collected_frames_are_held_out_by_the_days_of_the_lots_own_clock(
    installed, upload, retrain
):
    upload(lot.labelled_files(8))
    Lot.objects.update(time_zone="America/Los_Angeles")
    # Two afternoons there, through each of which the date changes in UTC.
    for number, key in enumerate(TrainingFrame.objects.values_list("pk", flat=True)):
        day, hour = divmod(number, 4)
        at = datetime(2026, 3, 1, 22, tzinfo=UTC) + timedelta(day, hours=hour)
        TrainingFrame.objects.filter(pk=key).update(origin="periodic", taken_at=at)
    assert retrain("good")["held_out"] == "days"
    splits = TrainingFrame.objects.values_list("split", flat=True)
    assert list(splits) == ["train"] * 4 + ["test"] * 4


def test_a_new_run_is_queued_without_waiting_for_the_scheduler(
    installed, admin, django_capture_on_commit_callbacks
):
    installed.show(lot.frame())
    with django_capture_on_commit_callbacks(execute=True):
        admin.post(f"{installed.api}/runs/")
    run = TrainingRun.objects.get()
    assert run.status == "queued" and run.touched_at >= run.created_at


def test_a_run_cancelled_at_the_last_moment_leaves_no_model(installed, admin, retrain):
    installed.show(lot.frame())

    def cancel():
        assert admin.post(f"{installed.api}/runs/").status_code == 409
        admin.post(f"{installed.api}/runs/{TrainingRun.objects.get().pk}/cancel/")

    with pytest.raises(ClaimLost):
        retrain("good", cancel)
    assert (TrainingRun.objects.get().status, ModelVersion.objects.count()) == ("cancelled", 0)


def test_a_run_whose_workers_keep_dying_is_retried_once_then_fails_visibly(installed):
    run, statuses = TrainingRun.objects.create(lot=installed.lot), []
    for _ in range(2):
        TrainingRun.objects.update(status="running", touched_at=installed.start)
        for silence_s in (HEARTBEAT_TIMEOUT_S - 1, HEARTBEAT_TIMEOUT_S + 1):
            dispatch_jobs(installed.start + timedelta(seconds=silence_s))
            run.refresh_from_db()
            statuses.append(run.status)
    assert statuses == ["running", "queued", "running", "failed"]
    assert "worker stopped" in run.error


def test_another_method_is_compared_promoted_served_and_explained(installed, admin, upload):
    upload(lot.labelled_files(10))
    methods = admin.get(f"{installed.api}/runs/methods/").json()
    assert {"name": "sift-svm", "title": "SIFT words with an SVM", "paper": "SIFT"} in methods
    assert admin.post(f"{installed.api}/runs/", {"method": "telepathy"}, "json").status_code == 400
    key = admin.post(f"{installed.api}/runs/", {"method": "sift-svm"}, "json").json()["key"]
    perform(TrainingRun, key)
    report = admin.get(f"{installed.api}/runs/{key}/").json()["report"]
    assert (report["trained_on"]["method"], report["promoted"]) == ("sift-svm", False)
    assert report["overall"]["candidate"]["total"] == 60
    assert report["overall"]["candidate"]["accuracy"] > 0.8

    admin.post(f"{installed.api}/models/1/promote/")
    installed.show(lot.frame())
    assert len(installed.states().items() & lot.states().items()) >= 10
    asked = {"label": Label.objects.first().pk, "version": 1}
    why = admin.get(f"{installed.api}/models/why/", asked).json()
    assert (why["networks"], "SIFT" in why["no_maps"]) == ([], True)


def test_why_shows_a_crops_maps_to_its_own_lots_admins_only(installed, admin, client_of):
    installed.show(lot.frame())
    label, url = Label.objects.filter(occupied=True).first().pk, f"{installed.api}/models/why/"
    why = admin.get(url, {"label": label}).json()
    assert (why["p_occupied"] > 0.5, why["no_maps"], len(why["networks"])) == (True, None, 2)
    assert why["networks"][0]["heat_map"].startswith("data:image/png;base64,iVBOR")

    other = Installed("other")
    answers = (
        admin.get(url),
        admin.get(url, {"label": label, "version": 7}),
        client_of("viewer").get(url, {"label": label}),
        client_of("site_admin").get(f"{other.api}/models/why/", {"label": label}),
    )
    assert [answer.status_code for answer in answers] == [400, 404, 403, 404]
