"""The teacher's eyes: a detector finds vehicles, and its boxes prompt a segmenter."""

from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np
import torch
from torch import Tensor
from torchvision.ops import nms
from transformers import DetrForObjectDetection, SamModel

from occupancy.vision.arrays import Image
from training.learning.networks import best_device
from training.learning.vehicles.silhouettes import Silhouette

_VEHICLES = ("car", "truck", "bus")
_MIN_SCORE = 0.4
_DETECTOR_PX, _SEGMENTER_PX = 640, 1024
_TILES, _TILE_SHARE = 3, 0.45
_PROMPTS_AT_ONCE = 32


def _fitted(image: Image, longer_px: int) -> tuple[int, int]:
    scale = longer_px / max(image.shape[:2])
    return round(image.shape[1] * scale), round(image.shape[0] * scale)


class MaskTeacher:
    def __init__(self, detector: str, segmenter: str) -> None:
        self._device = best_device()
        self._detector = (
            DetrForObjectDetection.from_pretrained(detector, dtype=torch.float32)
            .to(self._device)
            .eval()
        )
        self._segmenter = (
            SamModel.from_pretrained(segmenter, dtype=torch.float32).to(self._device).eval()
        )
        names = self._detector.config.id2label
        self._classes = [number for number, name in names.items() if name in _VEHICLES]

    @torch.inference_mode()
    def silhouettes(self, frame: Image) -> list[Silhouette]:
        with torch.autocast("cuda", torch.float16, enabled=self._device.type == "cuda"):
            boxes, scores = self._boxes(frame)
            masks = list(self._masks(frame, boxes))
        found = []
        for mask, score in zip(masks, scores.tolist(), strict=True):
            contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
            if contours:
                contour = max(contours, key=cv2.contourArea)[:, 0] + 0.5
                found.append(Silhouette((contour / mask.shape[::-1]).round(5), score))
        return found

    def _planes(self, image: Image, size: tuple[int, int]) -> Tensor:
        how = cv2.INTER_AREA if size[0] < image.shape[1] else cv2.INTER_CUBIC
        rgb = cv2.resize(image[..., ::-1], size, interpolation=how)
        levels = torch.from_numpy(rgb).to(self._device) / 255
        mean, deviation = levels.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
        return ((levels - mean) / deviation).permute(2, 0, 1)

    def _boxes(self, frame: Image) -> tuple[Tensor, Tensor]:
        """Corners in 0-1 coordinates, from the whole frame and from tiles that enlarge far cars."""
        height, width = frame.shape[:2]
        steps = np.linspace(0, 1 - _TILE_SHARE, _TILES)
        windows = [(0.0, 0.0, 1.0), *((x, y, _TILE_SHARE) for x, y in product(steps, steps))]
        crops = [
            frame[round(y * height) :, round(x * width) :][: round(s * height), : round(s * width)]
            for x, y, s in windows
        ]
        size = _fitted(frame, _DETECTOR_PX)
        output = self._detector(pixel_values=torch.stack([self._planes(c, size) for c in crops]))
        scores = output.logits.float().softmax(-1)[..., self._classes].sum(-1)
        centres, sizes = output.pred_boxes.float().chunk(2, dim=-1)
        local = torch.cat([centres - sizes / 2, centres + sizes / 2], dim=-1)
        placing = local.new_tensor(windows)[:, None]
        boxes = local * placing[..., 2:] + placing[..., :2].repeat(1, 1, 2)
        cut_by_tile = (((local - 0.5).abs() > 0.49) & ((boxes - 0.5).abs() < 0.485)).any(-1)
        kept = (scores > _MIN_SCORE) & ~cut_by_tile
        best = nms(boxes[kept], scores[kept], 0.6)
        return boxes[kept][best].clamp(0, 1), scores[kept][best]

    def _masks(self, frame: Image, boxes: Tensor) -> Iterator[Image]:
        if not len(boxes):
            return
        planes = self._planes(frame, _fitted(frame, _SEGMENTER_PX))
        height, width = planes.shape[1:]
        padding = 0, _SEGMENTER_PX - width, 0, _SEGMENTER_PX - height
        embedding = self._segmenter.get_image_embeddings(
            torch.nn.functional.pad(planes, padding)[None]
        )
        for prompts in torch.split(boxes * boxes.new_tensor([width, height] * 2), _PROMPTS_AT_ONCE):
            logits = self._segmenter(
                image_embeddings=embedding, input_boxes=prompts[None], multimask_output=False
            ).pred_masks[0]
            sharp = torch.nn.functional.interpolate(logits.float(), _SEGMENTER_PX, mode="bilinear")
            yield from (sharp[:, 0, :height, :width] > 0).byte().cpu().numpy()
