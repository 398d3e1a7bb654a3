"""Names for temporary files and folders, by which a later run knows those that a killed one left."""

import os
import platform
import re
import shutil
import time
import zlib
from contextlib import suppress
from pathlib import Path

_NAME = re.compile(r"\.masthead-([0-9a-f]{8})-(\d{1,9})-[0-9a-f]{12}\.part")
_ABANDONED_SECONDS = 7 * 86_400
"""Whether a process on another machine still lives cannot be asked."""


def temporary_path(folder: Path) -> Path:
    """An unused path in `folder`, which is first cleared of those whose process has died."""
    host = f"{zlib.crc32(platform.node().encode()):08x}"
    for path in folder.glob(".masthead-*.part"):
        with suppress(OSError):  # another user's, or just removed by another run
            if (owner := _NAME.fullmatch(path.name)) and _is_abandoned(path, owner[1] == host, int(owner[2])):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
    return folder / f".masthead-{host}-{os.getpid()}-{os.urandom(6).hex()}.part"


def _is_abandoned(path: Path, is_local: bool, process: int) -> bool:
    if not is_local:
        return time.time() - path.stat().st_mtime > _ABANDONED_SECONDS
    import psutil

    return not psutil.pid_exists(process)
