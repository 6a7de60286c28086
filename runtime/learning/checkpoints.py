"""Training state on disk: MessagePack with safetensors inside, so that loading runs no code."""

from pathlib import Path

import safetensors.torch
from msgspec import msgpack
from torch import Tensor

from genc.runtime.files import replacing
from genc.runtime.tuning.state import State


def save_state(state: State, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_bytes(msgpack.encode(state, enc_hook=_pack))


def load_state(path: Path) -> State:
    state: State = msgpack.decode(path.read_bytes(), ext_hook=_unpack)
    return state


def _pack(tensor: Tensor) -> msgpack.Ext:
    return msgpack.Ext(0, safetensors.torch.save({"": tensor.detach().cpu().contiguous()}))


def _unpack(_code: int, data: memoryview) -> Tensor:
    return safetensors.torch.load(bytes(data))[""].clone()
