"""What to build and how to train it: the presets, and their ablations."""

from enum import StrEnum

from pydantic import BaseModel


class Architecture(BaseModel, frozen=True, extra="forbid"):
    compact: bool = False  # the reader's encoder, else the full BERT
    layers: int | None = 10  # of BERT's, or all of them. The top two add nothing when frozen
    fine_tuned: bool = False  # else the encoder stays the public BERT
    attention: bool = False  # the paper's added self-attention layer
    pooler: bool = False  # whether [CLS] goes through BERT's pooler
    token_features: int = 256  # learnt for each token, and averaged beside the states
    somatic: bool = False


class Recipe(BaseModel, frozen=True, extra="forbid"):
    architecture: Architecture = Architecture()
    single_task: bool = False  # one network for each scale
    one_window: bool = False  # whether an interview is cut off after one window
    vae: bool = False
    written_weight: float = 0.0  # of the model-written interviews, beside the real ones

    score_weight: float = 0.3
    level_weight: float = 1.0
    class_weights: bool = False
    label_smoothing: float = 0.1
    l2: float = 0.0

    epochs: int = 8
    batch: int = 16  # people
    learning_rate: float = 3e-4
    token_learning_rate: float = 1e-3
    final_learning_rate: float = 2e-4
    weight_decay: float = 0.03
    gradient_noise: float = 0.0

    input_dropout: float = 0.85
    dropout: float = 0.3
    answer_dropout: float = 0.3
    stochastic_depth: float = 0.0  # at the top layer

    ema: float | None = 0.999
    patience: int | None = None  # early stopping, which takes validation people from training


class Preset(StrEnum):
    SERVED = "served"
    FULL = "full"
    PAPER = "paper"


FULL = Recipe()
SERVED = Recipe(
    architecture=Architecture(compact=True, layers=None),
    written_weight=0.3,
    token_learning_rate=2e-3,
    input_dropout=0.75,
    answer_dropout=0.2,
)
# Liu, Zhang, Du and Qiu (2026). They give no batch size.
PAPER = Recipe(
    architecture=Architecture(
        layers=None, fine_tuned=True, attention=True, pooler=True, token_features=0, somatic=True
    ),
    vae=True,
    level_weight=6.0,
    class_weights=True,
    l2=0.01 * 0.01,
    epochs=35,
    batch=8,
    learning_rate=1e-5,
    final_learning_rate=1e-6,
    gradient_noise=1e-5,
    input_dropout=0.0,
    dropout=0.5,
    answer_dropout=0.0,
    stochastic_depth=0.1,
    patience=3,
)
PRESETS = {Preset.SERVED: SERVED, Preset.FULL: FULL, Preset.PAPER: PAPER}


def changed(recipe: Recipe, **changes: object) -> Recipe:
    """A copy with other values for its own fields, or for those of its architecture."""
    values = recipe.model_dump()
    for name, value in changes.items():
        (values["architecture"] if name in Architecture.model_fields else values)[name] = value
    return Recipe.model_validate(values)


def ablations(recipe: Recipe) -> dict[str, Recipe]:
    """The recipe with each part switched in turn: off if it has it, and on if not."""

    def switch(
        part: str, field: str, present: object, on: object, off: object
    ) -> dict[str, Recipe]:
        name, value = (f"No {part}", off) if present else (f"With {part}", on)
        return {name: changed(recipe, **{field: value})}

    parts = recipe.architecture
    return {
        "Single-task": changed(recipe, single_task=True),
        **switch("somatization", "somatic", parts.somatic, True, False),
        **switch("EMA", "ema", recipe.ema, PAPER.ema, None),
        **switch(
            "token features",
            "token_features",
            parts.token_features,
            SERVED.architecture.token_features,
            0,
        ),
        **({"No written interviews": changed(recipe, written_weight=0)} if parts.compact else {}),
        "96 tokens an interview": changed(recipe, one_window=True),
        **switch("VAE", "vae", recipe.vae, True, False),
        **switch("added attention", "attention", parts.attention, True, False),
    }
