"""Where results are kept between runs."""

import os
from pathlib import Path


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("VHD_CACHE") or user_cache_path("vhd-play"))
