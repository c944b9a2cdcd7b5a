"""The web application. Django runs as WSGI in a thread pool, several times faster than as ASGI."""

from typing import Any

from a2wsgi import WSGIMiddleware
from channels.generic.websocket import AsyncWebsocketConsumer
from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.wsgi import get_wsgi_application
from django.urls import path, re_path

import parkweb.celery  # noqa: F401  Views queue tasks, and this also names the settings.
from parkweb.frame_door import FrameDoor


class NoSuchSocket(AsyncWebsocketConsumer):  # type: ignore[misc]
    channel_layer_alias = "none"

    async def connect(self) -> None:
        await self.close()


def _application() -> Any:
    wsgi: Any = get_wsgi_application()
    from occupancy.live.consumers import LotConsumer  # These need Django to be set up.
    from occupancy.public.gateway import PublicGateway

    sockets = [
        path("ws/lots/<slug:slug>/", LotConsumer.as_asgi()),
        re_path("", NoSuchSocket.as_asgi()),
    ]
    http = PublicGateway(FrameDoor(WSGIMiddleware(wsgi)))
    return ProtocolTypeRouter({"http": http, "websocket": URLRouter(sockets)})


application = _application()
