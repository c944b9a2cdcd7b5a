"""What is stored about lots, their cameras and who may see them."""

from occupancy.models.access import ApiToken, Membership, Role
from occupancy.models.alerts import Alert, AlertKind, AlertStatus
from occupancy.models.cameras import Camera, ReferenceFrame, SlotView, Trouble, Viewpoint
from occupancy.models.lots import Level, Lot
from occupancy.models.slots import Cause, Slot, SlotKind, State, StateChange
from occupancy.models.surveys import ViewCalibration, ViewSurvey

__all__ = [
    "Alert",
    "AlertKind",
    "AlertStatus",
    "ApiToken",
    "Camera",
    "Cause",
    "Level",
    "Lot",
    "Membership",
    "ReferenceFrame",
    "Role",
    "Slot",
    "SlotKind",
    "SlotView",
    "State",
    "StateChange",
    "Trouble",
    "ViewCalibration",
    "ViewSurvey",
    "Viewpoint",
]
