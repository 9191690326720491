"""The fields of one CDI record, for profiles 7 to 13.

They are stored as JSON beside each version, so a new field needs a default and a renamed one a migration.
Only the key is required: whether a record may lack a field is for validation to say.
"""

from msgspec import Struct

from cdi_core.geometry import Area, Box, Track
from cdi_core.times import IsoTime

URN_PREFIX = "urn:SDN:CDI:LOCAL:"


class Term(Struct, frozen=True, omit_defaults=True):
    """A vocabulary code, with the label that the record gave it. Labels drift: compare codes."""

    code: str
    label: str = ""


class Organisation(Struct, frozen=True, omit_defaults=True):
    edmo_code: int | None
    name: str = ""
    email: str = ""
    phone: str = ""
    fax: str = ""
    street: str = ""
    city: str = ""
    postal_code: str = ""
    country: Term | None = None
    website: str = ""


class Activity(Struct, frozen=True, omit_defaults=True):
    """A cruise or a station."""

    name: str
    id: str = ""
    date: IsoTime | None = None


class Depths(Struct, frozen=True, omit_defaults=True):
    """Metres, positive downwards."""

    minimum: float | None = None
    maximum: float | None = None
    datum: Term | None = None
    water_depth: float | None = None


class Resolution(Struct, frozen=True, omit_defaults=True):
    dimension: str  # track, vertical, time...; HORIZONTAL stands for gmd:spatialResolution
    value: float
    unit: str  # a P06 code


HORIZONTAL = "horizontal"


class Format(Struct, frozen=True, omit_defaults=True):
    name: Term
    version: str = ""


class Link(Struct, frozen=True, omit_defaults=True):
    url: str
    reference: str = ""
    protocol: str = ""
    method: str = ""  # an L07 short label
    size_mb: float | None = None


class QualityReport(Struct, frozen=True, omit_defaults=True):
    name: str
    date: IsoTime | None = None
    comment: str = ""
    passed: bool | None = None


class Record(Struct, frozen=True, omit_defaults=True, kw_only=True):
    local_id: str
    author: Organisation
    profile: str | None = None  # as declared in the schema's file name: 13.0.0
    metadata_date: IsoTime | None = None
    title: str = ""
    dataset_id: str = ""
    revision_date: IsoTime | None = None
    abstract: str = ""
    originators: tuple[Organisation, ...] = ()
    custodian: Organisation | None = None
    distributor: Organisation | None = None
    parameters: tuple[Term, ...] = ()
    instruments: tuple[Term, ...] = ()
    device_models: tuple[Term, ...] = ()
    platform_class: Term | None = None
    projects: tuple[Term, ...] = ()
    access: tuple[Term, ...] = ()
    cruise: Activity | None = None
    station: Activity | None = None
    cruise_reports: tuple[Term, ...] = ()
    edmed_entries: tuple[Term, ...] = ()
    geometry_type: str = ""  # point, curve or surface
    horizontal_datum: Term | None = None
    boxes: tuple[Box, ...] = ()
    tracks: tuple[Track, ...] = ()
    areas: tuple[Area, ...] = ()
    start: IsoTime | None = None
    end: IsoTime | None = None
    depths: Depths | None = None
    resolutions: tuple[Resolution, ...] = ()
    formats: tuple[Format, ...] = ()
    links: tuple[Link, ...] = ()
    quality_reports: tuple[QualityReport, ...] = ()
    lineage: str = ""
