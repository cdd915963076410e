"""What a user can tell the detector."""

from pathlib import Path
from typing import Annotated, Literal, Self, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from oddwatch.hours import Hours
from oddwatch.timezones import zone_name

Fraction = Annotated[float, Field(ge=0, le=1)]

LONGEST_DEFAULT_WARMUP = 300.0  # seconds


class StrictModel(BaseModel):
    """Settings in which an unknown key or an impossible number is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="wrap")
    @classmethod
    def _true_is_not_one(cls, value: object, validate: ValidatorFunctionWrapHandler) -> object:
        result = validate(value)
        if isinstance(value, bool) and not isinstance(result, bool):
            raise ValueError("input should be a number, not true or false")
        return result

    @field_validator("*", mode="before")
    @classmethod
    def _words_in_any_case(cls, value: object, field: ValidationInfo) -> object:
        is_word = get_origin(cls.model_fields[str(field.field_name)].annotation) is Literal
        return value.strip().lower() if is_word and isinstance(value, str) else value


class Zone(StrictModel):
    """A part of the picture. If any zone is watched, everything outside the watched zones is ignored."""

    name: str = Field(min_length=1)
    mode: Literal["watch", "ignore", "bed"] = "watch"
    """Someone who lies in a `bed`, which may be a sofa, has not fallen. It changes nothing else."""
    polygon: list[tuple[Fraction, Fraction]] = Field(min_length=3, max_length=1000)
    """Corners as (x, y) fractions of the picture's width and height, from the top left."""


class Rule(StrictModel):
    """What to do about certain subjects, however usual they are. Every condition given must hold."""

    action: Literal["report", "mute", "ignore"]
    """Always raise an event; keep the event but send no alert; or raise none."""
    labels: list[Annotated[str, Field(min_length=1)]] = Field(default=[], max_length=100)
    zone: str | None = None
    """The name of one of the `zones`."""
    polygon: list[tuple[Fraction, Fraction]] | None = Field(default=None, min_length=3, max_length=1000)
    """A place of the rule's own. Unlike a zone, it does not change what is watched."""
    hours: list[Hours] = Field(default=[], max_length=100)

    @field_validator("labels", "hours", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value


class PaperSettings(StrictModel):
    """The parameters of the method as published. Pixels and frames are those analysed."""

    height: int = Field(default=192, ge=32, le=1080)
    """Taller pictures are shrunk to this many rows."""
    frame_rate: float = Field(default=15, ge=1, le=120)
    """Faster video is thinned to at most about this many frames a second."""

    point_sigma: float = Field(default=2, ge=0.5, le=16)
    """Spread of the interest point detector's Gaussian, in pixels."""
    point_tau: float = Field(default=1.5, ge=1, le=8)
    """Scale of its temporal Gabor pair, in frames."""
    point_threshold: float = Field(default=5e-4, gt=0)
    """The least response that makes a point, for brightness from -1 to 1."""
    most_points: int = Field(default=40, ge=1, le=1000)
    """In one frame; the strongest are kept."""
    cuboid_size: int = Field(default=12, ge=6, le=96)
    """A cuboid's side, in pixels."""
    cuboid_frames: int = Field(default=8, ge=2, le=48)
    keep_speed: bool = True
    """Scale the histogram of flow by the cuboid's speed. Off, it has norm 1 and holds only direction."""

    window_size: float = Field(default=80 / 384, ge=0.05, le=1)
    """A window's side, in picture heights."""
    window_seconds: float = Field(default=1.6, gt=0, le=10)
    stride: float = Field(default=0.5, ge=0.1, le=1)
    """From one window to the next, in space and in time, as a share of a window."""

    atoms: int = Field(default=100, ge=1, le=1000)
    sparsity: float = Field(default=0.1, gt=0, lt=1)
    """λ1. Descriptors have a norm of about 1, so from 1 upwards codes would be zero."""
    smoothness: float = Field(default=0.01, ge=0, le=10)
    """λ2."""
    neighbour_sigma: float = Field(default=8 / 384, gt=0)
    """σ of the adjacency matrix, in picture heights."""
    neighbour_tau: float = Field(default=0.2, gt=0)
    """τ of the adjacency matrix, in seconds."""

    iterations: int = Field(default=8, ge=1, le=1000)
    """Turns of coding and fitting for the first dictionary."""
    training_cuboids: int = Field(default=12_000, ge=1)
    """The first dictionary is learned from windows, picked at random, that hold about this many cuboids."""
    learning_rate: float = Field(default=20, ge=0, le=1e6)
    """η."""
    per_cuboid: bool = True
    """Divide J by the number of cuboids in the window. The paper does not."""
    fewest_cuboids: int = Field(default=32, ge=1)
    """With `per_cuboid`, a window is taken to hold at least this many, so that a stray one raises nothing."""


class Settings(StrictModel):
    """Everything that decides a detector's scores and events."""

    method: Literal["default", "paper"] = "default"
    warmup: float | None = Field(default=None, gt=0, le=3600)
    """Seconds of footage for the first dictionary. Unset: a fifth of the input, at most five minutes."""
    freeze: bool = False
    online: bool = False
    """Judge each moment of a file by what came before it, as a live camera is judged."""
    sensitivity: float = Field(default=5, ge=0, le=10)
    threshold: float | None = Field(default=None, gt=0)
    """The score that raises an event. It overrides `sensitivity`."""
    zones: list[Zone] = Field(default=[], max_length=100)
    mask: Path | None = None
    """An image of the view: white is watched, black is ignored."""
    objects: bool = False
    """Say what subjects are, with a pretrained object detector."""
    objects_folder: Path | None = None
    """Where its weights are kept. Unset: they are downloaded once."""
    objects_budget: float = Field(default=1, gt=0, le=1000)
    """Multiplies the number of subjects that it looks at."""
    rules: list[Rule] = Field(default=[], max_length=100)
    timezone: Annotated[str, AfterValidator(zone_name)] | None = None
    """Of the camera's clock, such as "Europe/Berlin". Unset: the stored one, or at first the machine's."""
    paper: PaperSettings = PaperSettings()

    @model_validator(mode="after")
    def _subjects_are_there(self) -> Self:
        if self.method == "paper" and (self.objects or any(rule.action != "mute" for rule in self.rules)):
            raise ValueError("objects, and rules that report or ignore, need the default method")
        if not self.objects and any(rule.labels for rule in self.rules):
            raise ValueError("a rule with labels needs objects = true, or --objects")
        return self

    @property
    def is_online(self) -> bool:
        return self.online or self.freeze or self.method == "paper"
