"""Recognises the files that OneDrive, iCloud and the like list but have not downloaded.

Opening such a file downloads it, so only its status may be read.
"""

import os
import stat

REASON = "only in the cloud: make it available offline to index it"
# Windows calls these FILE_ATTRIBUTE_RECALL_ON_OPEN and FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS.
_RECALLED = 0x40000 | 0x400000 | stat.FILE_ATTRIBUTE_OFFLINE


def is_placeholder(status: os.stat_result) -> bool:
    on_windows = getattr(status, "st_file_attributes", 0) & _RECALLED
    on_macos = getattr(status, "st_flags", 0) & stat.SF_DATALESS
    return bool(on_windows or on_macos)
