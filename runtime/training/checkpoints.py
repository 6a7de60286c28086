"""Training state on disk: MessagePack with safetensors inside, so that loading runs no code."""

from hashlib import sha256
from pathlib import Path

import safetensors.torch
from msgspec import msgpack
from torch import Tensor

from genc.runtime.files import replacing
from genc.runtime.tuning.state import State

_DIGEST_SIZE = sha256().digest_size


def save_checkpoint(state: State, path: Path) -> None:
    data = msgpack.encode(state, enc_hook=_pack)
    with replacing(path) as draft, draft.open("wb") as file:
        file.writelines([sha256(data).digest(), data])


def load_checkpoint(path: Path) -> State | None:
    """None if it is missing or damaged. That loses only time, as training can be repeated."""
    data = memoryview(path.read_bytes() if path.is_file() else b"")
    if sha256(data[_DIGEST_SIZE:]).digest() != data[:_DIGEST_SIZE]:
        return None
    state: State = msgpack.decode(data[_DIGEST_SIZE:], ext_hook=_unpack)
    return state


def _pack(tensor: Tensor) -> msgpack.Ext:
    copy = tensor.detach().to("cpu", copy=True).contiguous()
    return msgpack.Ext(0, safetensors.torch.save({"": copy}))


def _unpack(_code: int, data: memoryview) -> Tensor:
    return safetensors.torch.load(bytes(data))[""].clone()
