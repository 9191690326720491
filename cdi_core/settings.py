"""Settings, read from CDI_* environment variables."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

import platformdirs
from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from cdi_core.errors import CdiError

EMAIL = r"^[\w.+'-]+@[\w.-]+$"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CDI_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("cdi-service", appauthor=False))
    database_url: str | None = Field(default=None, repr=False)
    # One process fetches and stores, and it cannot keep more than about three others busy.
    workers: int = Field(default_factory=lambda: min(os.process_cpu_count() or 1, 3), ge=1, le=60)
    harvest_page_size: int = Field(default=50, ge=1, le=10_000)
    harvest_connections: int = Field(default=5, ge=1, le=32)
    harvest_timeout: float = Field(default=120, gt=0, le=86_400)
    harvest_retries: int = Field(default=3, ge=0, le=10)
    harvest_retry_wait: float = Field(default=1, ge=0, le=3600)
    harvest_overlap_days: int = Field(default=7, ge=0, le=36_500)
    rule_grades: Annotated[dict[str, Literal["error", "warning", "off"]], NoDecode] = {}
    vocab_auto_sync: bool = True
    vocab_nerc_url: str = "https://vocab.nerc.ac.uk"
    vocab_code_list_urls: Annotated[tuple[str, ...], NoDecode] = (
        "https://vocab.nerc.ac.uk/isoCodelists/sdnCodelists/gmxCodeLists.xml",
        "https://edmo.seadatanet.org/isocodelists/edmo-edmerp-codelists.xml",
        "https://csr.seadatanet.org/isoCodelists/csrCodeList.xml",
        "https://vocab.nerc.ac.uk/isoCodelists/sdnCodelists/edmedCodeList.xml",
    )
    duplicate_minutes: float = Field(default=15, ge=0, le=720)
    duplicate_km: float = Field(default=5, ge=0, le=100)
    doubtful_hours: float = Field(default=24, ge=0)
    doubtful_km: float = Field(default=10, ge=0)
    time_zone: ZoneInfo = ZoneInfo("UTC")
    schedule_harvest: str = "H H(3-22) * * H"
    schedule_promote: str = "0 2 * * *"
    schedule_vocab_sync: str = "H 0 * * 0"
    schedule_mail: str = "*/5 * * * *"
    harvests_at_once: int = Field(default=4, ge=1, le=200)
    smtp_url: str | None = Field(
        default=None, pattern=r"^smtps?://([^@/]*@)?([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?/?$", repr=False
    )
    mail_from: str = Field(default="cdi-service@localhost", pattern=EMAIL)
    mail_operator: str | None = Field(default=None, pattern=EMAIL)
    mail_reminder_days: int = Field(default=7, ge=1)

    @field_validator("rule_grades", mode="before")
    @classmethod
    def _pairs(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        pairs = (pair.lower().partition("=") for pair in value.split(",") if pair.strip())
        return {rule.strip(): grade.strip() for rule, _, grade in pairs}

    @field_validator("vocab_code_list_urls", mode="before")
    @classmethod
    def _words(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value


def load_settings(**overrides: Any) -> Settings:
    try:
        return Settings(**overrides)
    except ValidationError as error:
        first = error.errors()[0]
        name = f"CDI_{first['loc'][0]}".upper()
        # An address may hold a password.
        value = "not usable" if name.endswith("_URL") else repr(os.environ.get(name, first["input"]))
        raise CdiError(f"{name} is {value}: {first['msg']}. Correct or unset it.") from error
