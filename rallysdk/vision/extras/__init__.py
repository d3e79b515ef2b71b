"""Backends on optional libraries, each imported only once its backend is made."""

from pathlib import Path

from rallysdk.errors import ModelError


def unusable(extra: str, error: ImportError) -> ModelError:
    cause = str(error).partition("\n")[0]
    if "libGL" in cause or "libglib" in cause or "libgthread" in cause:
        return ModelError(f"{extra} cannot be imported ({cause}). Install the packages libgl1 and libglib2.0-0.")
    return ModelError(f"{extra} cannot be imported ({cause}). In the rallysdk folder, run: pip install '.[{extra}]'")


def read_model(path: Path, remedy: str) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ModelError(f"The model {path} cannot be read: {error.strerror}. {remedy}") from error
