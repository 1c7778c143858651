"""Tells a disk of this machine from a network mount, a virtual machine's shared folder or WSL's /mnt/c."""

import os
import re
from pathlib import Path

_TABLE = Path("/proc/self/mounts")
# The local kinds are listed, since the others are many and mistaking one for local is the costly error.
_LOCAL = re.compile(r"ext[234]|xfs|btrfs|zfs|f2fs|bcachefs|jfs|overlay|tmpfs|ramfs|apfs|hfs|ufs")


def is_on_local_disk(folder: Path) -> bool:
    kinds, real = _kinds_by_mount_point(), folder.resolve()
    nearest = next((kinds[str(each)] for each in (real, *real.parents) if str(each) in kinds), "")
    return bool(_LOCAL.fullmatch(nearest))


def _kinds_by_mount_point() -> dict[str, str]:
    """Of two mounts at one point, the later hides the earlier."""
    try:
        rows = [line.split(b" ") for line in _TABLE.read_bytes().splitlines()]
    except OSError:
        import psutil  # only without /proc, since it takes longer to load than a hook has

        return {each.mountpoint: each.fstype for each in psutil.disk_partitions(all=True)}
    return {_unescaped(row[1]): os.fsdecode(row[2]) for row in rows}


def _unescaped(field: bytes) -> str:
    return os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda octal: bytes([int(octal[1], 8)]), field))
