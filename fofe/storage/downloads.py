"""Downloading files once, and verifying them against their checksums."""

from collections.abc import Mapping
from pathlib import Path

import pooch

from fofe.errors import FofeError


def download_files(
    base_url: str, checksums: Mapping[str, str], directory: Path, offline_hint: str = ""
) -> list[Path]:
    """Return the files in `directory`, after downloading those that are missing or corrupt."""
    downloader = pooch.create(directory, base_url, registry=dict(checksums))
    try:
        return [Path(downloader.fetch(name)) for name in checksums]
    except OSError as error:
        # Network errors are OSErrors too, but name no file. Nor does pooch's PermissionError.
        if error.filename or isinstance(error, PermissionError):
            hint = "Set FOFE_CACHE to another directory."
            raise FofeError("cannot write here.", location=directory, hint=hint) from error
        raise FofeError(
            f"the download failed ({type(error).__name__}).",
            location=base_url,
            hint=f"Check the connection. {offline_hint}",
        ) from error
    except ValueError as error:
        raise FofeError(
            "a download does not match its checksum and was discarded.",
            location=base_url,
            hint="Try again, and check whether a proxy changes files.",
        ) from error
