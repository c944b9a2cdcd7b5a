"""Production's channel layer, which threads publish to without a detour through an event loop."""

from typing import Any

from channels_redis.pubsub import RedisPubSubChannelLayer, RedisPubSubLoopLayer

from occupancy.live.redis_link import layer_config
from parkweb.redis_cache import shared_client


class ThreadSafeRedisLayer(RedisPubSubChannelLayer):  # type: ignore[misc]
    def __init__(self, **config: Any) -> None:
        config = layer_config(**config)
        super().__init__(**config)
        self._channel_of = RedisPubSubLoopLayer(**config)._get_group_channel_name

    def publish(self, group: str, message: dict[str, Any]) -> None:
        shared_client().publish(self._channel_of(group), self.serialize(message))
