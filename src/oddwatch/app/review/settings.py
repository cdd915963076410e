"""What a user can tell the report."""

from pydantic import Field

from oddwatch.settings import StrictModel


class ReviewSettings(StrictModel):
    """How events are cut into clips. None of it changes which events there are."""

    margin: float = Field(default=2, ge=0, le=60)
    """Seconds shown before and after each event."""
    max_clips: int = Field(default=200, ge=0)
    """Only this many events get a clip, strongest first."""
    max_clip_megabytes: float = Field(default=1000, ge=0)
    """The most that the clips may take up together."""
    evidence: bool = False
    """Also cut each clip's event from the original, untouched and with its sound."""
