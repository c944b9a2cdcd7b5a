"""Django's settings for both modes. docs/operations.md lists the environment variables."""

from parkweb.settings.api import *  # noqa: F403
from parkweb.settings.files import *  # noqa: F403
from parkweb.settings.mail import *  # noqa: F403
from parkweb.settings.security import *  # noqa: F403
from parkweb.settings.services import *  # noqa: F403
from parkweb.settings.site import *  # noqa: F403
from parkweb.settings.work import *  # noqa: F403
