from functools import cache

import numpy as np
import pytest

from occupancy.vision.frames import encode_jpeg
from occupancy.vision.reading import SlotReader
from tests.support import lot

_image = cache(lot.image)


def frame(occupied=lot.SOME, noise=0, shade=None):
    """The same cars every time, with a sensor's noise. `shade` multiplies the pixels."""
    grain = np.random.default_rng(noise).integers(-2, 3, (lot.HEIGHT, lot.WIDTH, 1), np.int8)
    pixels = _image(occupied) * np.float32(1 if shade is None else shade) + grain
    return encode_jpeg(pixels.clip(0, 255).astype(np.uint8))


def without(*names):
    return tuple(name for name in lot.SOME if name not in names)


@pytest.fixture
def misread(monkeypatch):
    """By slot name: what the model reads there, whatever it sees."""
    forced, classify = {}, SlotReader.classify

    def biased(self, frame, pixels, outlines, chosen):
        read = classify(self, frame, pixels, outlines, chosen)
        return np.array([forced.get(lot.NAMES[i], p) for i, p in zip(chosen, read, strict=True)])

    monkeypatch.setattr(SlotReader, "classify", biased)
    return forced


@pytest.fixture
def manager(client_of):
    return client_of("manager")


@pytest.fixture
def correct(installed, manager):
    def send(name, state):
        url = f"{installed.api}/slots/{installed.slot(name).pk}/correction/"
        if state is None:
            return manager.delete(url)
        return manager.put(url, {"corrected_to": state}, format="json")

    return send


@pytest.fixture(autouse=True)
def quick_hashing(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
