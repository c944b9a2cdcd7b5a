"""The API of limits, webhooks and each person's notifications."""
