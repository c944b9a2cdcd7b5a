"""Keeps labelled frames on the training device, and cuts augmented crops from them there."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from occupancy.vision.arrays import Array, Outline
from occupancy.vision.box_detector import PADDING_LEVEL
from occupancy.vision.boxes import Sightings
from occupancy.vision.frames import decode_frame
from training.learning.networks import best_device

CROP_PX = 320
_CANVAS = 1120, 840
_MAX_BOXES, _BOXES_PER_CROP = 192, 72
_LUMA = (0.114, 0.587, 0.299)


class Picture(NamedTuple):
    jpeg: bytes
    boxes: Sightings
    """Each one's score is how far it is to be trusted."""
    ignored: Sequence[Outline]
    weight: float
    shrink: float = 1.0


class Crops(NamedTuple):
    pixels: Tensor
    """(crops, side, side, 3), from 0 to 255."""
    ignored: Tensor
    """(crops, 1, side, side): 1 where an unlabelled thing may be."""
    bases: Tensor
    axes: Tensor
    sizes: Tensor
    trust: Tensor
    """(crops, boxes): 0 for padding."""


class CropSource:
    def __init__(self, pictures: Sequence[Picture], turned_share: float) -> None:
        """`turned_share` of the crops are any way up."""
        self._device, self._turned_share = best_device(), turned_share
        shape = len(pictures), 4, _CANVAS[1], _CANVAS[0]
        self._frames = torch.zeros(shape, dtype=torch.uint8, device=self._device)
        boxes, sizes = np.zeros((len(pictures), _MAX_BOXES, 12), np.float32), []
        boxes[..., 8:11] = 1
        for frame, rows, picture in zip(self._frames, boxes, pictures, strict=True):
            planes = _planes(picture)
            frame[:3] = PADDING_LEVEL
            size = planes.shape[1::-1]
            frame[:, : size[1], : size[0]] = (
                torch.from_numpy(planes).to(self._device).permute(2, 0, 1)
            )
            middles = picture.boxes.bases + picture.boxes.axes[:, 2] / 2
            near = picture.boxes[np.abs(middles - 0.5).max(axis=1) < 0.505]
            columns = near.bases * size, (near.axes * size).reshape(-1, 6), near.sizes, near.scores
            rows[: len(near)] = np.column_stack(columns)[:_MAX_BOXES]
            sizes.append(size)
        self._boxes = torch.from_numpy(boxes).to(self._device)
        self._sizes = self._boxes.new_tensor(sizes)
        self._weights = self._boxes.new_tensor([picture.weight for picture in pictures])
        self._canvas, self._luma = self._boxes.new_tensor(_CANVAS), self._boxes.new_tensor(_LUMA)
        steps = torch.arange(CROP_PX, device=self._device) + 0.5 - CROP_PX / 2
        self._offsets = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), dim=-1)

    def draw(self, count: int) -> Crops:
        chosen = torch.multinomial(self._weights, count, replacement=True)
        boxes, to_crop = self._boxes[chosen], self._random_maps(count)
        # Most crops are near a box; the rest show what else a frame holds.
        focus = (boxes[..., 11] * torch.rand_like(boxes[..., 11])).argmax(dim=1)
        near_box = boxes[:, :, :2].take_along_dim(focus[:, None, None], 1)[:, 0]
        near_box = near_box + 90 * torch.randn_like(near_box)
        anywhere = torch.rand_like(near_box) * self._sizes[chosen]
        centres = torch.where(self._chance(count, 0.7)[..., 0, 0], near_box, anywhere)
        sizes = self._sizes[chosen]
        margins = (0.42 * CROP_PX / to_crop.norm(dim=2)).minimum(sizes / 2)
        centres = centres.clamp(margins, sizes - margins)
        to_frame = torch.linalg.inv_ex(to_crop).inverse[:, None, None]
        spots = (to_frame * self._offsets[..., None, :]).sum(dim=-1) + centres[:, None, None]
        planes = functional.grid_sample(
            self._frames[chosen].float(),
            2 * spots / self._canvas - 1,
            align_corners=False,
        )
        bases = (boxes[..., :2] - centres[:, None]) @ to_crop.mT
        nearest = (bases.abs().amax(dim=-1) + 1e4 * (boxes[..., 11] == 0)).argsort(dim=1)
        kept = nearest[:, :_BOXES_PER_CROP, None]
        boxes, bases = boxes.take_along_dim(kept, 1), bases.take_along_dim(kept, 1)
        return Crops(
            self._relit(planes[:, :3] / 255).permute(0, 2, 3, 1) * 255,
            planes[:, 3:],
            bases + CROP_PX / 2,
            boxes[..., 2:8].reshape(count, -1, 3, 2) @ to_crop[:, None].mT,
            boxes[..., 8:11],
            boxes[..., 11],
        )

    def _between(self, count: int, low: float, high: float, channels: int = 1) -> Tensor:
        return low + (high - low) * torch.rand(count, channels, 1, 1, device=self._device)

    def _chance(self, count: int, share: float) -> Tensor:
        return self._between(count, 0, 1) < share

    def _random_maps(self, count: int) -> Tensor:
        """(count, 2, 2), from frame to crop."""
        anyhow = self._chance(count, self._turned_share)
        turn = self._between(count, -1, 1) * torch.where(anyhow, math.pi, 0.2)
        scale, stretch = (
            self._between(count, -0.6, 0.35).exp(),
            self._between(count, -0.13, 0.13).exp(),
        )
        wide, tall = scale * stretch * torch.where(self._chance(count, 0.5), -1, 1), scale / stretch
        cos, sin = turn.cos(), turn.sin()
        return torch.cat([cos * wide, -sin * tall, sin * wide, cos * tall], 1).view(-1, 2, 2)

    def _blotches(self, count: int, cells: int) -> Tensor:
        coarse = torch.randn(count, 1, cells, cells, device=self._device)
        return functional.interpolate(coarse, CROP_PX, mode="bilinear")

    def _relit(self, levels: Tensor) -> Tensor:
        """Shadows, foliage, blur, colour, night, haze and noise."""
        count = len(levels)
        leaves = (self._blotches(count, 64) + 1.5 * self._blotches(count, 7) > 1.1) & self._chance(
            count, 0.08
        )
        levels = torch.where(
            leaves, self._between(count, 0.1, 0.4) * (0.3 + self._luma[:, None, None]), levels
        )
        shadows = (8 * self._blotches(count, 6)).sigmoid() * self._chance(count, 0.25)
        levels = levels * (1 - shadows * self._between(count, 0.3, 0.65))
        soft = functional.interpolate(functional.avg_pool2d(levels, 2), CROP_PX, mode="bilinear")
        levels = levels.lerp(soft, self._between(count, -0.6, 1))
        levels = torch.where(self._chance(count, 0.1), levels.flip(1), levels)
        grey = (levels * self._luma[:, None, None]).sum(dim=1, keepdim=True)
        levels = grey.lerp(levels, self._between(count, 0.4, 1.5) * ~self._chance(count, 0.1))
        night, hazy = self._chance(count, 0.15), self._chance(count, 0.2)
        gamma = self._between(count, -0.4, 0.35).exp() * torch.where(night, 1.3, 1.0)
        gain = torch.where(night, self._between(count, 0.2, 0.6), self._between(count, 0.7, 1.35))
        levels = levels.clamp(1e-4, 1) ** gamma * (gain * self._between(count, 0.87, 1.13, 3))
        levels = levels.lerp(
            self._between(count, 0.5, 0.9), self._between(count, 0, 0.5) * hazy * ~night
        )
        grain = self._between(count, -0.015, 0.025).relu()
        return (levels + grain * torch.randn_like(levels)).clamp(0, 1)


def _planes(picture: Picture) -> Array:
    """BGR and the ignored regions, no larger than the canvas."""
    image = decode_frame(picture.jpeg)
    scale = picture.shrink * min(1, _CANVAS[0] / image.shape[1], _CANVAS[1] / image.shape[0])
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    ignored = np.zeros(image.shape[:2], np.uint8)
    for outline in picture.ignored:
        cv2.fillPoly(ignored, [(outline * image.shape[1::-1]).astype(np.int32)], (1,))
    return cv2.merge([image, ignored])
