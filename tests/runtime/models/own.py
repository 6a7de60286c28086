"""A user's file for `model python`."""

from torch import nn


class Window(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.convolution = nn.Conv1d(width, 24, 5, padding=2)

    def forward(self, vectors, mask):
        return self.convolution(vectors.mT).mT.tanh()


def build(width):
    return Window(width)


def not_a_model(width):
    return width
