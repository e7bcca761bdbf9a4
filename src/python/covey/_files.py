"""Writes a file so that a failure leaves the older one as it was."""

import os
import shutil
import tempfile
from pathlib import Path


def refuse_input(target: Path, source: Path) -> None:
    """Links and other spellings count, since the files are compared and not their names."""
    # Path.resolve also sees through a missing folder, as in missing/../model.xml, like the writer below.
    resolved = target.resolve()
    if resolved.exists() and source.exists() and resolved.samefile(source):
        raise ValueError(f"{target}: it would replace the input {source}; give another name")


def write_text(target: Path, text: str) -> None:
    """Writes beside the target, and renames when complete. A symbolic link goes on pointing to the file."""
    if target.exists() and not target.is_file():
        target.write_text(text, "utf-8")  # A rename would put a file in the place of a pipe or a device.
        return
    final = target.resolve()
    try:
        if final.exists():
            final.open("a").close()  # A rename alone would pass over the file's protection from writing.
        # In a folder of its own the file gets the usual permissions, which mkstemp would narrow.
        with tempfile.TemporaryDirectory(prefix=".covey-", dir=final.parent) as folder:
            partial = Path(folder, final.name)
            with partial.open("w", encoding="utf-8") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            if final.exists():
                shutil.copymode(final, partial)
            partial.replace(final)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(target)) from error
