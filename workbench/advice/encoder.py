"""Which encoder the advice and the label loop use, or why they have none."""

from typing import NamedTuple

from workbench.corpora.domain import Domain
from workbench.features import hub, sentences
from workbench.features.sentences import Encoder
from workbench.methods.co_training import CoTraining


class EncoderChoice(NamedTuple):
    method: CoTraining | None  # unfitted
    sentence: str  # for the reader, since a result must never depend silently on what is installed


def choose_encoder(source: Domain, target: Domain, encoder: Encoder | None) -> EncoderChoice:
    """`encoder` is what `Pretrained` takes, "auto" for one that suits the texts' language, or None."""
    if encoder is None:
        return EncoderChoice(None, "No encoder was used, as you asked.")
    if isinstance(encoder, str) and encoder == "auto":
        encoder = hub.encoder_for(source.texts, target.unlabeled)
        obstacle = hub.why_unavailable(encoder)
        if obstacle:
            return EncoderChoice(None, f"No encoder was used, because {obstacle}. One usually adds several points.")
    if not sentences.is_pretrained(encoder):
        return EncoderChoice(CoTraining(model=encoder), "Your own encoder was used.")
    name = encoder if sentences.is_name(encoder) else "that you gave"
    return EncoderChoice(CoTraining(model=encoder), f"The encoder {name} was used.")
