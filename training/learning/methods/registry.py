"""Every method that a model can be trained by, with its full and its shortened schedule."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from occupancy.vision.errors import BadInput
from occupancy.vision.model_file import Crop, Heuristic, Kind

DEFAULT, TEACHER = "default", "efficientnet-p"
PAPERS = {
    "parkweb": "Parkweb",
    "vib": "Information bottleneck",
    "survey": "Survey of deep learning methods",
    "feature-maps": "Feature map analysis",
    "sift": "SIFT",
    "boxes": "3D boxes",
}


@dataclass(frozen=True)
class Plan:
    px: int
    """A crop's side, or the width at which a detector sees a frame."""
    rate: float = 1e-3
    epochs: int = 30
    steps: int | None = None
    """Set, it ends the run in place of `epochs`."""
    batch: int = 32
    labels: int = 35_000
    """The most that are drawn to learn from."""
    optimiser: Literal["adam", "sgd", "rmsprop"] = "adam"
    decay: Literal["cosine", "thirds", "none"] = "cosine"
    augmented: bool = True
    pretrained: bool = True
    frozen: bool = False
    """Leaves most of a pretrained backbone as it is."""
    averaged: bool = False
    """Keeps an exponential moving average of the weights."""
    accumulation: int = 1
    seed: int = 0


@dataclass(frozen=True)
class Method:
    name: str
    title: str
    paper: str
    kind: Kind
    architecture: str
    full: Plan
    short: Plan
    """For a processor: about a minute of one core."""
    crop: Crop | None = None
    levels: tuple[int, ...] = (0,)
    """The regions of interest that it trains on."""
    heuristic: Heuristic | None = None
    beta: float = 0.1
    dropout: float = 0.5
    trick: Literal["pairs", "adversarial", "distilled", "handcrafted"] | None = None

    def plan(self, full: bool, seed: int = 0) -> Plan:
        return replace(self.full if full else self.short, seed=seed)


def _cropping(
    paper: str, crop: Crop, full: Plan, name: str, title: str, architecture: str = "", **short: Any
) -> Method:
    shortened = replace(replace(full, labels=3_000), **short)
    return Method(name, title, paper, "crop-network", architecture or name, full, shortened, crop)


def _vib_paper() -> list[Method]:
    plan = Plan(224, 0.01, epochs=90, optimiser="sgd", decay="thirds", augmented=False)
    short: dict[str, Any] = {"px": 64, "steps": 120, "labels": 1_000, "frozen": True}

    def method(name: str, title: str, architecture: str, **fields: Any) -> Method:
        plain = _cropping("vib", "three-spaces", plan, name, title, architecture, **short)
        return replace(plain, **fields)

    return [
        method("vib", "VGG16 with VIB", "vgg16-vib"),
        method("vib-pairs", "VGG16 with VIB, on pairs", "vgg16-vib", trick="pairs"),
        method("no-vib", "VGG16 with dropout", "vgg16"),
        method("no-vib-batch-norm", "VGG16 with batch norm", "vgg16-batch-norm"),
        method("adversarial", "Adversarial adaptation", "vgg16-adversarial", trick="adversarial"),
    ]


def _survey_network(name: str, title: str, rate: float, side: int = 224, **short: Any) -> Method:
    shortened: dict[str, Any] = {"px": 64, "steps": 80} | short
    return _cropping("survey", "box", Plan(side, rate), name, title, **shortened)


def _survey_networks() -> list[Method]:
    network = _survey_network
    return [
        network("malexnet", "mAlexNet", 1e-3, px=224, steps=200),
        network("alexnet", "AlexNet", 2e-4, px=96, steps=120),
        network("carnet", "CarNet", 1e-4, side=52, px=52, steps=60, batch=16),
        network("contrastive", "Contrastive, with a spatial transformer", 5e-4, 144, px=72),
        network("vgg16", "VGG16", 1e-4, steps=60, labels=800, frozen=True),
        network("vgg19", "VGG19", 1e-4, px=32, steps=40, batch=16),
        network("resnet50", "ResNet-50", 5e-4, steps=60, batch=16),
        network("mobilenet", "MobileNetV3-Large", 1e-3),
        network("efficientnet-b0", "EfficientNet-B0", 1e-3),
        network("vit", "ViT-Tiny, pretrained", 2e-4),
        network("vit-scratch", "ViT-Tiny", 2e-4),
        network("vit-spt-lsa", "ViT-Tiny with SPT and LSA", 2e-4),
        replace(network("deit", "DeiT-Tiny", 2e-4), trick="distilled"),
        network("pit", "PiT-Tiny", 2e-4),
    ]


def with_options(method: Method, *options: str) -> Method:
    """EfficientNet-P with some of the survey's options."""
    for option in options:
        title, changes = OPTIONS[option]
        full, short = (
            replace(plan, px=plan.px // 2 if option == "half" else plan.px, **changes)
            for plan in (method.full, method.short)
        )
        rebuilt = option in ("grouped", "proxy-norm")
        method = replace(
            method,
            name=f"{method.name}-{option}",
            title=f"{method.title}, {title}",
            architecture=f"{method.architecture}-{option}" if rebuilt else method.architecture,
            full=full,
            short=short,
        )
    return method


OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "ema": ("EMA", {"averaged": True}),
    "rmsprop": ("RMSProp", {"optimiser": "rmsprop", "rate": 1e-4}),
    "half": ("half resolution", {}),
    "accumulated": ("accumulation", {"accumulation": 4}),
    "grouped": ("grouped convolutions", {}),
    "proxy-norm": ("proxy norm", {}),
}
STUDENT_MODULES = (3, 4, 5, 6)


def _efficientnets() -> list[Method]:
    teacher = _survey_network(TEACHER, "EfficientNet-P", 1e-3)
    students = (
        _survey_network(f"{TEACHER}-{count}", f"EfficientNet-P, student of {count} modules", 1e-3)
        for count in STUDENT_MODULES
    )
    return [
        teacher,
        *(with_options(teacher, option) for option in OPTIONS),
        *(replace(student, trick="distilled") for student in students),
    ]


def _detectors() -> list[Method]:
    full = Plan(1024, 2e-4, batch=2)
    short = replace(full, px=512, rate=1e-3, batch=1, frozen=True)
    backbones = {
        "mobilenet": ("MobileNet", replace(short, steps=250)),
        "resnet50": ("ResNet-50", replace(short, steps=150)),
        "vgg19": ("VGG19", replace(short, px=256, rate=2e-4, steps=30)),
    }
    heuristics: tuple[Heuristic, ...] = "overlap", "centre"
    return [
        Method(
            f"{detector}-{backbone}-{heuristic}",
            f"{title} on {backbone_title}, by {heuristic}",
            "survey",
            "detector",
            f"{detector}/{backbone}",
            full,
            plan,
            heuristic=heuristic,
        )
        for backbone, (backbone_title, plan) in backbones.items()
        for detector, title in (("faster-rcnn", "Faster R-CNN"), ("retinanet", "RetinaNet"))
        for heuristic in heuristics
    ]


def _feature_map_paper() -> list[Method]:
    plan = Plan(96, epochs=100, decay="none", augmented=False)

    def method(name: str, title: str, architecture: str = "", **fields: Any) -> Method:
        plain = _cropping("feature-maps", "warped", plan, name, title, architecture, steps=300)
        return replace(plain, levels=(0, 1), **fields)

    return [
        method("maps-baseline", "Baseline network"),
        *(method(f"maps-{letter}", f"Network {letter.upper()}") for letter in "abc"),
        method("maps-handcrafted", "One channel's region", "maps-baseline", trick="handcrafted"),
    ]


def _without_descent() -> list[Method]:
    sift, boxes = Plan(64, labels=3_000, augmented=False), Plan(64, augmented=False)
    fewer = replace(boxes, labels=1_500)
    return [
        Method(
            "sift-svm", "SIFT words with an SVM", "sift", "keypoints", "svm", sift, sift, "warped"
        ),
        Method(
            "sift-count", "SIFT keypoint count", "sift", "keypoints", "count", sift, sift, "warped"
        ),
        Method("box-centre", "3D box centre", "boxes", "vehicle-boxes", "centre", boxes, fewer),
        Method(
            "three-slots", "Three-slot regression", "boxes", "vehicle-boxes", "units", boxes, fewer
        ),
    ]


METHODS = {
    method.name: method
    for method in (
        # It keeps its own schedule, in `adaptation`.
        Method(
            DEFAULT,
            "The shipped model, fine-tuned",
            "parkweb",
            "patch-cascade",
            "",
            Plan(48),
            Plan(48),
        ),
        *_vib_paper(),
        *_survey_networks(),
        *_efficientnets(),
        *_detectors(),
        *_feature_map_paper(),
        *_without_descent(),
    )
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise BadInput(f"there is no method {name!r}; the methods are {', '.join(METHODS)}")
    return METHODS[name]
