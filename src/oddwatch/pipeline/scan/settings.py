"""What a user can tell a scan, in a TOML file or as options."""

import re
from datetime import datetime
from pathlib import Path

from pydantic import Field, field_validator

from oddwatch.app.review.settings import ReviewSettings
from oddwatch.settings import Settings
from oddwatch.video.times import FIRST_YEAR, LAST_YEAR, is_plausible


class ScanSettings(Settings):
    """The detector's settings, and how footage is read and results are written."""

    out: Path | None = None
    overwrite: bool = False
    fps: float | None = Field(default=None, ge=0.2, le=1000)
    """Replaces the footage's timestamps."""
    quick: bool = False
    """Decode in full only round what changed between key frames."""
    start_time: datetime | None = None
    """The time of day of the first frame."""
    model: Path | None = None
    save_model: Path | None = None
    report: bool = True
    review: ReviewSettings = ReviewSettings()

    @field_validator("start_time", mode="before")
    @classmethod
    def _spell_out(cls, value: object) -> object:
        """Left to pydantic, 20240501 would be taken as seconds since 1970."""
        text = re.sub(r"^(\d{4})[/.](\d\d)[/.]", r"\1-\2-", str(value).strip())  # 2024/05/01 is unambiguous
        try:
            time = None if value is None else datetime.fromisoformat(text)
        except ValueError:
            raise ValueError("write it year first, like 2024-05-01 18:30:00") from None
        if time and not is_plausible(time):
            raise ValueError(f"the year must be from {FIRST_YEAR} to {LAST_YEAR}")
        return time

    @property
    def replaces_its_model(self) -> bool:
        return bool(self.model and self.save_model and self.model.resolve() == self.save_model.resolve())

    def for_detector(self) -> Settings:
        return Settings(**{name: getattr(self, name) for name in Settings.model_fields})
