"""The units that speeds are shown in. The tables always hold km/h."""

from typing import Literal

from rallysdk.errors import SettingsError

Units = Literal["kmh", "mph"]
_SPEED_UNITS = {"kmh": ("km/h", 1.0), "mph": ("mph", 1 / 1.609344)}


def speed_unit(units: Units) -> tuple[str, float]:
    """Its name, and how many of it make one km/h. Raises `SettingsError` for any other units."""
    if units not in _SPEED_UNITS:
        raise SettingsError(f"The units must be {' or '.join(_SPEED_UNITS)}, not {units!r}.")
    return _SPEED_UNITS[units]
