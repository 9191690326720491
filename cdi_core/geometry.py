"""Where observations were made, in degrees."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Self

from msgspec import Struct

# Longitude first, as CDI records write it, although EPSG:4326 puts latitude first.
type Position = tuple[float, float]


class Box(Struct, frozen=True):
    """A station is a box with no extent. West exceeds east where the box crosses the antimeridian."""

    west: float
    east: float
    south: float
    north: float

    @property
    def is_point(self) -> bool:
        return self.west == self.east and self.south == self.north

    @property
    def crosses_antimeridian(self) -> bool:
        return self.west > self.east

    @property
    def width(self) -> float:
        return self.east - self.west + 360 * self.crosses_antimeridian

    def holds(self, position: Position, margin: float = 0) -> bool:
        longitude, latitude = position
        in_latitude = self.south - margin <= latitude <= self.north + margin
        return in_latitude and (longitude - self.west + margin) % 360 <= self.width + 2 * margin

    @classmethod
    def around(cls, positions: Sequence[Position]) -> Self:
        """The narrowest box that holds the positions: it leaves out the widest gap in longitude."""
        longitudes = sorted(longitude for longitude, _ in positions)
        latitudes = [latitude for _, latitude in positions]
        gaps = [(longitudes[-1], longitudes[0]), *pairwise(longitudes)]
        east, west = max(gaps, key=lambda gap: (gap[1] - gap[0]) % 360)
        return cls(west, east, min(latitudes), max(latitudes))


class Track(Struct, frozen=True, omit_defaults=True):
    positions: tuple[Position, ...]
    name: str = ""
    description: str = ""


class Area(Struct, frozen=True, omit_defaults=True):
    exterior: tuple[Position, ...]
    holes: tuple[tuple[Position, ...], ...] = ()
    name: str = ""
    description: str = ""
