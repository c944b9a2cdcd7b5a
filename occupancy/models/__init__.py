"""What is stored about lots, their cameras and who may see them."""

from occupancy.models.access import ApiToken, Invitation, Membership, Role
from occupancy.models.alerts import Alert, AlertKind, AlertStatus, Limits, ZoneHours
from occupancy.models.cameras import Camera, ReferenceFrame, SlotView, Trouble, Viewpoint
from occupancy.models.desk import Activity, Audit, AuditSample, Correction, Retention
from occupancy.models.history import DayRollup, RollupProgress
from occupancy.models.listings import AppKey, Listing
from occupancy.models.lots import Level, Lot
from occupancy.models.notices import (
    Delivery,
    DeliveryStatus,
    Notice,
    Outlet,
    Pace,
    Subscription,
    Webhook,
)
from occupancy.models.slots import Cause, Slot, SlotKind, State, StateChange
from occupancy.models.surveys import ViewCalibration, ViewSurvey

__all__ = [
    "Activity",
    "Alert",
    "AlertKind",
    "AlertStatus",
    "ApiToken",
    "AppKey",
    "Audit",
    "AuditSample",
    "Camera",
    "Cause",
    "Correction",
    "DayRollup",
    "Delivery",
    "DeliveryStatus",
    "Invitation",
    "Level",
    "Limits",
    "Listing",
    "Lot",
    "Membership",
    "Notice",
    "Outlet",
    "Pace",
    "ReferenceFrame",
    "Retention",
    "Role",
    "RollupProgress",
    "Slot",
    "SlotKind",
    "SlotView",
    "State",
    "StateChange",
    "Subscription",
    "Trouble",
    "ViewCalibration",
    "ViewSurvey",
    "Viewpoint",
    "Webhook",
    "ZoneHours",
]
