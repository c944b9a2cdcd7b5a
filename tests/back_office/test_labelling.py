from tests.support import lot
from training.models import Label, TrainingFrame

WITH_A2 = (*lot.SOME, "A2")


def to_check(installed, admin, count=200):
    return admin.get(f"{installed.api}/labels/to-check/?count={count}").json()


def answer(installed, admin, answers):
    body = {"answers": [{"key": key, "answer": value} for key, value in answers.items()]}
    return admin.post(f"{installed.api}/labels/answers/", body, format="json").json()


def test_a_camera_keeps_the_pair_around_a_debounced_change(installed):
    installed.camera.interval_s = 4
    installed.camera.save()
    for second in range(0, 200, 4):
        installed.show(lot.frame(WITH_A2 if second >= 172 else lot.SOME) + bytes(second), second)
    kept = Label.objects.filter(slot__name="A2").order_by("frame__taken_at")
    assert list(kept.values_list("frame__origin", "occupied", "source")) == [
        ("periodic", False, "model"),
        ("before_change", False, "model"),
        ("after_change", True, "model"),
    ]
    assert Label.objects.count() == len(lot.NAMES) + 2


def test_a_busy_camera_keeps_pairs_at_least_ten_minutes_apart(installed):
    for turn in range(42):
        installed.show(lot.frame(WITH_A2 if turn % 2 else lot.SOME) + bytes(turn), 30 * turn)
    kept = TrainingFrame.objects.order_by("taken_at").values_list("taken_at", flat=True)
    first, changed, before, after = ((at - installed.start).total_seconds() for at in kept)
    assert (first, changed, after - before) == (0, 30, 30)
    assert after >= 630


def test_the_budget_drops_old_frames_but_never_one_that_a_person_labelled(
    installed, admin, settings, django_capture_on_commit_callbacks
):
    installed.camera.interval_s = 1200
    installed.camera.save()
    admin.put(f"{installed.api}/labels/budget/", {"budget_mb": 1}, format="json")
    with django_capture_on_commit_callbacks(execute=True):
        for turn in range(8):
            installed.show(
                lot.frame(WITH_A2 if turn % 2 else lot.SOME) + bytes(250_000 + turn), 1200 * turn
            )
            if turn == 0:
                answer(installed, admin, {Label.objects.first().pk: "occupied"})
    frames = list(TrainingFrame.objects.order_by("taken_at"))
    assert (frames[0].taken_at, frames[-1].taken_at) == (installed.at(0), installed.at(8400))
    on_disk = sum(path.stat().st_size for path in settings.MEDIA_ROOT.rglob("*") if path.is_file())
    assert on_disk == sum(frame.size_bytes for frame in frames) <= 2**20


def test_unsure_crops_come_first_and_near_duplicates_never(installed, admin):
    installed.camera.interval_s = 1200
    installed.camera.save()
    for turn in range(3):
        installed.show(lot.frame(WITH_A2 if turn % 2 else lot.SOME) + bytes(turn), 1200 * turn)
    Label.objects.filter(slot__name="B3").update(p_occupied=0.49)
    offered = to_check(installed, admin)
    assert offered[0]["slot"] == "B3"
    assert sorted(label["occupied"] for label in offered if label["slot"] == "A2") == [False, True]
    answer(installed, admin, {label["key"]: "free" for label in offered})
    assert Label.objects.filter(source="model").exists()
    assert to_check(installed, admin) == []


def test_an_answer_records_its_source_and_can_be_undone(installed, admin):
    installed.show(lot.frame())
    first, second = Label.objects.filter(occupied=True).values_list("pk", flat=True)[:2]
    assert answer(installed, admin, {first: "free", second: "cannot_tell", 999: "free"}) == {
        "gone": [999]
    }
    assert list(
        Label.objects.by_people().values_list("pk", "occupied", "source", "author__username")
    ) == [(first, False, "person", "admin")]
    answer(installed, admin, {first: None, second: None})
    assert Label.objects.filter(pk__in=(first, second), occupied=True, source="model").count() == 2


def test_frames_take_only_the_known_conditions(installed, admin):
    installed.show(lot.frame())
    url = f"{installed.api}/training-frames/{TrainingFrame.objects.get().pk}/"
    assert (
        admin.patch(url, {"conditions": ["night", "tree_occlusion"]}, format="json").status_code
        == 200
    )
    assert admin.patch(url, {"conditions": ["gloomy"]}, format="json").status_code == 400
    assert TrainingFrame.objects.get().conditions == ["night", "tree_occlusion"]
