"""Run in place of a killed command, to stop the servers that it was the last to use."""

import sys
from pathlib import Path

from portal.embedded.servers import stop_if_unused

stop_if_unused(Path(sys.argv[1]))
