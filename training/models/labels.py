"""Training frames and the labels on them."""

from django.contrib.auth.models import User
from django.core.validators import MaxValueValidator
from django.db import models

from occupancy.models import Correction, Lot, Slot, Viewpoint
from occupancy.storage import read_file


class Origin(models.TextChoices):
    UPLOAD = "upload"
    PERIODIC = "periodic"
    BEFORE_CHANGE = "before_change"
    AFTER_CHANGE = "after_change"
    CORRECTION = "correction"


class Split(models.TextChoices):
    TRAIN = "train"
    TEST = "test"


class Source(models.TextChoices):
    PERSON = "person"
    UPLOAD = "upload"
    MODEL = "model"


class CollectionSettings(models.Model):
    lot = models.OneToOneField(Lot, models.CASCADE, related_name="+")
    budget_mb = models.PositiveIntegerField(
        default=500,
        validators=[MaxValueValidator(1_000_000)],
        help_text="Storage for the frames that the lot's cameras collect. 0 collects none.",
    )

    def __str__(self) -> str:
        return f"{self.budget_mb} MB"

    @classmethod
    def of(cls, lot: Lot) -> CollectionSettings:
        return cls.objects.filter(lot=lot).first() or cls(lot=lot)


class TrainingFrame(models.Model):
    lot = models.ForeignKey(Lot, models.CASCADE, related_name="training_frames")
    viewpoint = models.ForeignKey(Viewpoint, models.SET_NULL, null=True, related_name="+")
    camera_name = models.CharField(max_length=120, blank=True)
    name = models.CharField(max_length=200)
    digest = models.CharField(max_length=64)
    storage_key = models.CharField(max_length=300)
    size_bytes = models.PositiveIntegerField()
    taken_at = models.DateTimeField(null=True)
    origin = models.CharField(max_length=16, choices=Origin)
    is_crop = models.BooleanField(default=False)
    conditions = models.JSONField(default=list)
    split = models.CharField(
        max_length=8,
        choices=Split,
        blank=True,
        help_text="Fixed by the first run to meet it, so that no version trains on a test frame.",
    )

    class Meta:
        ordering = ("pk",)
        constraints = (
            models.UniqueConstraint(fields=("lot", "digest"), name="one_copy_of_a_frame"),
        )

    def __str__(self) -> str:
        return self.name

    @property
    def unique_name(self) -> str:
        return f"{self.digest[:8]}-{self.name}"

    def read(self) -> bytes:
        return read_file(self.storage_key)


class DiscardedFile(models.Model):
    """Written as a picture's row goes, and kept until its file has gone too."""

    lot = models.ForeignKey(Lot, models.CASCADE, related_name="+")
    storage_key = models.CharField(max_length=300)

    def __str__(self) -> str:
        return self.storage_key


class LabelQuerySet(models.QuerySet["Label"]):
    def by_people(self) -> LabelQuerySet:
        return self.filter(source__in=(Source.PERSON, Source.UPLOAD), occupied__isnull=False)


class Label(models.Model):
    frame = models.ForeignKey(TrainingFrame, models.CASCADE, related_name="labels")
    slot = models.ForeignKey(Slot, models.SET_NULL, null=True, related_name="labels")
    outline = models.JSONField(
        help_text="Its own copy, so that editing the slot does not spoil it."
    )
    occupied = models.BooleanField(null=True, help_text="Null where a person could not tell.")
    source = models.CharField(max_length=8, choices=Source)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    p_occupied = models.FloatField(
        null=True, help_text="The model's reading, when it made the label."
    )
    signature = models.BinaryField(help_text="How the slot looks, to find near-duplicates by.")
    correction = models.ForeignKey(
        Correction, models.SET_NULL, null=True, related_name="+", help_text="While it holds."
    )

    objects = LabelQuerySet.as_manager()

    class Meta:
        ordering = ("pk",)

    def __str__(self) -> str:
        return f"{self.slot_id} in {self.frame_id}"
