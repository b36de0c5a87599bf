"""The table of methods."""

from pkgutil import resolve_name

from keysift.core.extras import require
from keysift.errors import KeysiftError
from keysift.methods.contract import Method

# Imported on first use, since most methods need an extra.
METHODS = {
    "sift": "keysift.methods.sift.sift:Sift",
    "embed": "keysift.methods.embed.embed:Embed",
    "deep": "keysift.methods.deep.deep:Deep",
    "leham": "keysift.methods.nets.published:LeHam",
    "leam": "keysift.methods.nets.published:Leam",
    "han": "keysift.methods.nets.published:Han",
    "hlstm": "keysift.methods.nets.published:Hlstm",
    "attention-rnn": "keysift.methods.nets.published:AttentionRnn",
    "bilstm": "keysift.methods.nets.published:BiLstm",
    "bigru": "keysift.methods.nets.published:BiGru",
    "textcnn": "keysift.methods.nets.published:TextCnn",
    "cnn": "keysift.methods.nets.published:Cnn",
    "deep-cnn": "keysift.methods.nets.published:DeepCnn",
    "bert": "keysift.methods.nets.bert:Bert",
}


def method_named(name: str) -> type[Method]:
    if name not in METHODS:
        raise KeysiftError(f"There is no method {name!r}. Choose from: {', '.join(METHODS)}.")
    if METHODS[name].startswith("keysift.methods.nets."):
        require("nets", f"The method {name}")
    method: type[Method] = resolve_name(METHODS[name])
    return method
