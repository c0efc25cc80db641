"""The user's cache, which holds the solver's tables and the judges' games."""

import os
from pathlib import Path

import platformdirs

from trefliki.storage.files import user_path


def cache_folder() -> Path:
    folder = os.environ.get("TREFLIKI_CACHE") or platformdirs.user_cache_dir("trefliki")
    return user_path(folder).absolute()
