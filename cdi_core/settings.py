"""Settings, read from CDI_* environment variables."""

import os
from pathlib import Path
from typing import Any

import platformdirs
from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from cdi_core.errors import CdiError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CDI_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("cdi-service", appauthor=False))
    database_url: str | None = Field(default=None, repr=False)
    # One process fetches and stores, and it cannot keep more than about three others busy.
    workers: int = Field(default_factory=lambda: min(os.process_cpu_count() or 1, 3), ge=1, le=60)
    harvest_page_size: int = Field(default=100, ge=1, le=10_000)
    harvest_timeout: float = Field(default=120, gt=0, le=86_400)
    harvest_retries: int = Field(default=3, ge=0, le=10)
    harvest_retry_wait: float = Field(default=1, ge=0, le=3600)
    harvest_overlap_days: int = Field(default=7, ge=0, le=36_500)


def load_settings(**overrides: Any) -> Settings:
    try:
        return Settings(**overrides)
    except ValidationError as error:
        first = error.errors()[0]
        name = f"CDI_{first['loc'][0]}".upper()
        raise CdiError(f"{name} is {first['input']!r}: {first['msg']}. Correct or unset it.") from error
