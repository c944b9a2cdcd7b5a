"""What is stored about lots, their cameras and who may see them."""

from occupancy.models.access import *
from occupancy.models.alerts import *
from occupancy.models.cameras import *
from occupancy.models.desk import *
from occupancy.models.history import *
from occupancy.models.listings import *
from occupancy.models.lots import *
from occupancy.models.notices import *
from occupancy.models.slots import *
from occupancy.models.surveys import *
