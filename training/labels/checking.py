"""Chooses which of the model's labels a person should check, and stores their answers."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np
from django.contrib.auth.models import User
from django.db.models import F
from django.db.models.functions import Abs

from occupancy.models import Lot
from occupancy.pipeline.states import locked_lot
from occupancy.vision.arrays import Array
from occupancy.vision.errors import BadInput
from occupancy.vision.gating import difference
from training.labels.store import relabel
from training.models import Label, Source

ANSWERS = {"free": False, "occupied": True, "cannot_tell": None}
_MAX_CONSIDERED = 10_000
_SHORTLIST_PAGES = 4
_NEAR_DUPLICATE = 0.3


def labels_to_check(lot: Lot, count: int) -> list[Label]:
    """The least sure, spread over slots and states, and none that looks like one already seen."""
    labels = Label.objects.filter(frame__lot=lot)
    looks: dict[int, Array] = {}
    answered: dict[int, list[bytes]] = defaultdict(list)
    for slot, signature in labels.exclude(source=Source.MODEL).values_list("slot", "signature"):
        answered[slot].append(bytes(signature))
    least_sure = labels.filter(source=Source.MODEL).order_by(Abs(F("p_occupied") - 0.5), "-pk")
    turns: Counter[tuple[int, bool | None]] = Counter()
    shortlist: list[tuple[int, int, int]] = []
    for key, slot, occupied, signature in least_sure.values_list(
        "pk", "slot", "occupied", "signature"
    )[:_MAX_CONSIDERED]:
        look = np.frombuffer(signature, np.int8)
        if slot not in looks:
            looks[slot] = np.frombuffer(b"".join(answered[slot]), np.int8).reshape(-1, len(look))
        if (difference(looks[slot], look) > _NEAR_DUPLICATE).all():
            looks[slot] = np.vstack([looks[slot], look])
            # Each slot and state gets a second turn only after the others have had their first.
            shortlist.append((turns[slot, occupied], len(shortlist), key))
            turns[slot, occupied] += 1
            if len(shortlist) == count * _SHORTLIST_PAGES:
                break
    keys = [key for _, _, key in sorted(sorted(shortlist)[:count], key=lambda entry: entry[1])]
    chosen = labels.select_related("frame", "slot").in_bulk(keys)
    return [chosen[key] for key in keys if key in chosen]


def record_answers(lot: Lot, answers: Mapping[int, str | None], author: User) -> list[int]:
    """An answer of None undoes a person's label. Returns the keys that no longer exist."""
    with locked_lot(lot.pk):
        labels = Label.objects.filter(frame__lot=lot).defer("outline", "signature").in_bulk(answers)
        for key, label in labels.items():
            if (answer := answers[key]) is not None:
                label.occupied, label.source = ANSWERS[answer], Source.PERSON
            elif label.p_occupied is not None:
                label.occupied, label.source = label.p_occupied >= 0.5, Source.MODEL
            else:
                raise BadInput(
                    f"Label {key} was uploaded, so there is no model's label to go back to."
                )
        relabel(Label.objects.all(), labels.values(), author)
    return [key for key in answers if key not in labels]
