"""The three ways to describe a picture."""

from dataclasses import dataclass

from cbir.core.errors import InvalidInput


@dataclass(frozen=True)
class Checkpoint:
    """A published model. `sha256` is that of its weights."""

    name: str
    revision: str
    sha256: str
    other_files: tuple[str, ...] = ()

    @property
    def short_name(self) -> str:
        return self.name.partition("/")[2]


@dataclass(frozen=True)
class Preset:
    """`grid` is the side of a region mask; `width` is the length of a neural vector."""

    name: str
    grid: int
    width: int = 0
    model: str = ""
    revision: str = ""
    sha256: str = ""
    reads_text: bool = False
    finds_things: bool = False

    @property
    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.model, self.revision, self.sha256, ("tokenizer.json",) * self.reads_text)

    @property
    def model_id(self) -> str:
        return f"{self.model}@{self.revision}"

    @property
    def things_id(self) -> str:
        return f"{self.model_id} {DETECTOR.name}@{DETECTOR.revision}"


DETECTOR = Checkpoint(
    "google/owlvit-base-patch32",
    "cbc355fb364588351c5d51c7f74465e8e7ec6f72",
    "4dbe0399f0b7d7c8dddf1535a98769cc30743bebc877aea681998c8d984ce52b",
    ("vocab.json", "merges.txt"),
)
DETECTOR_MEGABYTES = 613

PRESETS = {
    preset.name: preset
    for preset in (
        Preset(
            "standard",
            grid=14,
            width=768,
            model="google/siglip-base-patch16-224",
            revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
            sha256="2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
            reads_text=True,
            finds_things=True,
        ),
        Preset(
            "fast",
            grid=16,
            width=384,
            model="facebook/dinov2-small",
            revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
            sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        ),
        Preset("classic", grid=32),
    )
}
DEFAULT_PRESET = "standard"


def preset_named(name: str) -> Preset:
    if name not in PRESETS:
        raise InvalidInput(f"There is no preset {name!r}; choose from {', '.join(PRESETS)}.")
    return PRESETS[name]
