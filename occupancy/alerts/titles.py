"""An alert in a few words, as emails and the activity log name it."""

from occupancy.models import Alert, AlertKind

_TITLES: dict[str, str] = {
    AlertKind.OVER_LINE: "Over the line",
    AlertKind.TWO_SLOTS: "Across two slots",
    AlertKind.OUTSIDE: "Outside any slot",
}


def title_of(alert: Alert) -> str:
    title = _TITLES.get(alert.kind, alert.kind.replace("_", " ").capitalize())
    names, near = [slot.name for slot in alert.slots.all()], alert.details.get("near")
    slots = names and f"slot{'s' * (len(names) > 1)} {', '.join(names)}"
    where = slots or (f"near slot {near}" if near else alert.camera and alert.camera.name)
    return f"{title} ({where})" if where else title
