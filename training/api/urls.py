"""The back office's addresses, below /api/v1/."""

from rest_framework.routers import SimpleRouter

from occupancy.api.urls import IN_LOT
from training.api import audits, corrections, erasure, imports, labels, layouts, runs

router = SimpleRouter()
router.register(f"{IN_LOT}/labels", labels.Labels)
router.register(f"{IN_LOT}/training-frames", labels.Frames)
router.register(f"{IN_LOT}/imports", imports.Imports)
router.register(f"{IN_LOT}/runs", runs.Runs)
router.register(f"{IN_LOT}/models", runs.Versions)
router.register(f"{IN_LOT}/viewpoints", layouts.LayoutFiles, "layout-file")
router.register(f"{IN_LOT}/slots", corrections.Corrections, "correction")
router.register(f"{IN_LOT}/audits", audits.Audits)
router.register("manage/lots", erasure.Erasures, "erasure")

urlpatterns = router.urls
