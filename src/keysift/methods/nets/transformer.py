"""A fine-tuned Hugging Face encoder. The model file holds its configuration, tokenizer and weights."""

import json
from contextlib import nullcontext
from itertools import pairwise
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from keysift.core.arrays import Array
from keysift.core.sections import Section, check_sound
from keysift.data.text.scanner import Scan
from keysift.data.vectors.hub import located
from keysift.data.vectors.word_pieces import Pieces, saved_tokenizer
from keysift.errors import KeysiftError
from keysift.methods.contract import TrainingSet
from keysift.methods.nets.net import Net, Output
from keysift.methods.nets.ragged import Batch
from keysift.methods.nets.sequences import Sequences

# These would have transformers fetch and run code.
_UNSAFE_KEYS = ("auto_map", "implementation", "quantization", "custom", "kernel")
# Not cuDNN's, which builds a plan for each new length of text.
_ATTENTIONS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def _refusal(name: str, reason: str) -> KeysiftError:
    return KeysiftError(
        f"Cannot load the encoder {name!r} ({reason}). Set `encoder` to a Hugging Face name or a folder."
    )


def _fetched(auto: Any, name: str, **options: Any) -> Any:
    """Quiet, since the library prints nothing unless asked, and with one clear refusal."""
    logging: Any = transformers.utils.logging
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        source, revision = located(name)
        return auto.from_pretrained(source, revision=revision, trust_remote_code=False, **options)
    except KeysiftError:
        raise
    except (OSError, ValueError) as error:
        raise _refusal(name, str(error).strip().partition("\n")[0]) from None
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


def _is_safe(key: str, value: Any) -> bool:
    """A size, such as DeBERTa's conv_kernel_size, names no code and turns none on."""
    is_size = all(type(item) is int for item in (value if isinstance(value, list) else [value]))
    if "kernel" in key and is_size and not key.startswith(("_", "use_")):
        return True
    return not key.startswith("_") and not any(word in key for word in _UNSAFE_KEYS)


def _safe(config: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _safe(value) if isinstance(value, dict) else value
        for key, value in config.items()
        if _is_safe(key, value)
    }


def config_of(name: str) -> Any:
    return _fetched(transformers.AutoConfig, name)


class PieceReader(Pieces):
    @classmethod
    def fit(cls, data: TrainingSet, settings: dict[str, Any]) -> Section:
        config = config_of(name := settings["encoder"])
        tokenizer = _fetched(transformers.AutoTokenizer, name)
        if config.is_encoder_decoder or not hasattr(tokenizer, "backend_tokenizer"):
            raise _refusal(name, "it is not a plain encoder with a tokenizer.json")
        positions = getattr(config, "max_position_embeddings", 512)
        # RoBERTa's first two positions are not for words.
        limit = min(tokenizer.model_max_length, positions - positions % 4)
        limit -= tokenizer.num_special_tokens_to_add()
        settings["max_words"] = min(settings["max_words"] or limit, limit)
        saved = {
            "tokenizer": tokenizer.backend_tokenizer.to_str(),
            "config": config.to_json_string(use_diff=False),
        }
        return Section({}, {name: np.frombuffer(text.encode(), np.uint8) for name, text in saved.items()})

    def __init__(self, saved: Section, settings: dict[str, Any]) -> None:
        super().__init__(saved_tokenizer(saved))
        config = json.loads(saved.array("config", np.uint8, None).tobytes())
        self.config = transformers.AutoConfig.for_model(**_safe(config))
        check_sound(self.size <= self.config.vocab_size, "its tokenizer does not fit its encoder")

    def __call__(self, scan: Scan) -> Sequences:
        ids: list[int] = []
        words: list[Array] = [np.empty(0, np.int64)]
        for first, last in pairwise(scan.text_words.tolist()):
            text_ids, of_text = self.of_words(scan, first, last)
            ids += text_ids
            words.append(of_text)
        return Sequences.of(
            np.array(ids, np.int32), np.concatenate(words), scan.sentence_words, scan.text_words
        )


def _has_bfloat16(device: torch.device) -> bool:
    """In hardware: an emulation is slower than full precision."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported())


class Encoder(Net):
    room, most_gpu_rooms = 2048, 8

    def __init__(
        self, reader: PieceReader, labels: int, pretrained: str | None, pooling: str, dropout: float
    ) -> None:
        super().__init__()
        auto: Any = transformers.AutoModel
        if pretrained is None:
            self.encoder = auto.from_config(reader.config, trust_remote_code=False, dtype=torch.float32)
        else:
            self.encoder = _fetched(auto, pretrained, dtype=torch.float32)
        self.opening, self.closing, self.pooling = reader.opening, reader.closing, pooling
        self.padding = getattr(reader.config, "pad_token_id", None) or 0
        self.dropout, self.output = nn.Dropout(dropout), nn.Linear(reader.config.hidden_size, labels)

    def keep_all_attention(self) -> None:
        """Dropping attention weights at random takes a CPU's slow path, and half the time of a long text."""
        for module in self.encoder.modules():
            dropout = getattr(module, "dropout", None)
            if type(module).__name__.endswith("SelfAttention") and isinstance(dropout, nn.Dropout):
                dropout.p = 0.0

    def _framed(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """(texts, places) ids between the encoder's own marks, and which of them are no padding."""
        opening, closing = (batch.ids.new_tensor(marks) for marks in (self.opening, self.closing))
        bare = batch.ids.split(batch.text_words.lengths.tolist())
        texts = [torch.cat([opening, text, closing]) for text in bare]
        texts = [text if len(text) else text.new_tensor([self.padding]) for text in texts]
        ids = nn.utils.rnn.pad_sequence(texts, batch_first=True, padding_value=self.padding)
        lengths = ids.new_tensor(list(map(len, texts)))
        return ids, torch.arange(ids.shape[1], device=ids.device) < lengths[:, None]

    def classify(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        """(texts, labels). Without a mask there is no padding."""
        states = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        if self.pooling == "first":
            text = states[:, 0]
        else:
            text = states.mean(1) if mask is None else (states * mask[..., None]).sum(1) / mask.sum(1, True)
        logits: Tensor = self.output(self.dropout(text))
        return logits

    def forward(self, batch: Batch) -> Output:
        ids, mask = self._framed(batch)
        in_halves = self.training and _has_bfloat16(ids.device)
        attentions = sdpa_kernel(_ATTENTIONS) if in_halves and ids.is_cuda else nullcontext()
        with torch.autocast(ids.device.type, torch.bfloat16, in_halves), attentions:
            return Output(self.classify(ids, mask.long()).float())
