"""Where the local stack keeps things. Root's defaults are outside its home, which Postgres cannot enter."""

import hashlib
from pathlib import Path

import platformdirs

from app.config import Settings
from app.local.account import is_root
from app.local.errors import LaunchError


def data_folder(settings: Settings) -> Path:
    default = Path("/var/lib/netlasso") if is_root() else platformdirs.user_data_path("netlasso")
    return _made(settings.data_dir or default, "--data-dir")


def programs_folder(settings: Settings) -> Path:
    default = Path("/var/cache/netlasso") if is_root() else platformdirs.user_cache_path("netlasso")
    return _made(settings.programs_dir or default / "programs", "NETLASSO_PROGRAMS_DIR")


def sockets_folder(data: Path) -> Path:
    """The same place on every start, and a short one: a socket's path is limited to about 100 bytes."""
    return Path("/tmp") / f"netlasso-{hashlib.sha256(bytes(data)).hexdigest()[:12]}"


def _made(folder: Path, setting: str) -> Path:
    folder = folder.expanduser().resolve()
    try:
        for missing in [path for path in (*reversed(folder.parents), folder) if not path.is_dir()]:
            missing.mkdir(exist_ok=True)
            missing.chmod(0o755)  # Whatever the umask, the account that runs Postgres must get through.
    except OSError as error:
        raise LaunchError(
            f"Cannot create the folder {folder} ({error.strerror}): set {setting} to another."
        ) from error
    return folder
