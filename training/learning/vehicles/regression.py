"""Fits the three-slot regression: `python -m training.learning.vehicles.regression --help`."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from tqdm import tqdm

from occupancy.vision.arrays import Array
from occupancy.vision.errors import BadInput
from occupancy.vision.frames import decode_frame
from occupancy.vision.layout import parse_layout
from occupancy.vision.model_file import write_atomically
from occupancy.vision.surveying import Surveyor
from occupancy.vision.units import HYPOTHESES, unit_features
from occupancy.vision.vehicles import VehicleReader
from training.formats.dataset import LabelledFrame
from training.formats.recognition import training_frames
from training.learning.commands import exiting_on_bad_input, parser_of
from training.simulator.truth import random_frame

_PENALTY = 1.0
# Beyond the seeds of the scenes that any network trained on.
_FIRST_SCENE = 5 * 10**8


def labelled_units(frames: Iterable[LabelledFrame], reader: VehicleReader) -> tuple[Array, Array]:
    """Each unit's features, and the number of its true hypothesis."""
    features, answers = [], []
    for frame in frames:
        slots = [{"id": n, "polygon": outline} for n, (outline, _) in enumerate(frame.known)]
        surveyor = Surveyor(parse_layout({"slots": slots}), reader)
        survey, site = surveyor.survey(decode_frame(frame.read()))
        if not site.calibration.doubt and len(units := site.units):
            features.append(unit_features([each.vehicle for each in survey.vehicles], site, units))
            answers.append(np.array([state for _, state in frame.known])[units] @ (1, 2, 4))
    if not features:
        raise BadInput("no frame has three adjacent slots in a calibrated view")
    return np.concatenate(features), np.concatenate(answers)


def fitted_coefficients(features: Array, answers: Array) -> Array:
    truth, shape = np.eye(len(HYPOTHESES))[answers], (features.shape[1], len(HYPOTHESES))

    def cost(flat: Array) -> tuple[float, Array]:
        logs = log_softmax(features @ flat.reshape(shape), axis=1)
        slopes = features.T @ (np.exp(logs) - truth)
        return _PENALTY * flat @ flat / 2 - (logs * truth).sum(), _PENALTY * flat + slopes.ravel()

    return minimize(cost, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B").x.reshape(shape)


def main(argv: Sequence[str] | None = None) -> None:
    parser = parser_of(
        "vehicles.regression",
        "Fits the three-slot regression to what the shipped vehicle network finds.",
    )
    parser.add_argument("--train", type=Path, nargs="*", default=[], help="data sets with states")
    parser.add_argument("--scenes", type=int, default=150, help="rendered scenes to mix in")
    parser.add_argument("--out", type=Path, required=True, help="the JSON file to write")
    options = parser.parse_args(argv)
    with exiting_on_bad_input():
        frames = [frame for path in options.train for frame in training_frames(path, ())]
        frames += [random_frame(_FIRST_SCENE + number) for number in range(options.scenes)]
        features, answers = labelled_units(tqdm(frames, mininterval=10), VehicleReader())
        coefficients = fitted_coefficients(features, answers).round(3).tolist()
        document = {"units": len(answers), "coefficients": coefficients}
        write_atomically(options.out, json.dumps(document).encode() + b"\n")
    print(options.out)


if __name__ == "__main__":
    main()
