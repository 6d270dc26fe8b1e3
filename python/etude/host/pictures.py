"""Lettering and encoding, for every host that draws."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Colour = tuple[int, int, int]

WHITE = (255, 255, 255)
_FONT, _FONT_SCALE, LINE_PX = cv2.FONT_HERSHEY_SIMPLEX, 0.45, 18


def write(pixels: Pixels, text: str, x: int, y: int, colour: Colour = WHITE) -> None:
    """Put a line of text on black, with its top left corner at a pixel."""
    cv2.rectangle(pixels, (x, y), (x + text_width(text), y + LINE_PX - 1), (0, 0, 0), cv2.FILLED)
    cv2.putText(pixels, _ascii(text), (x + 3, y + 13), _FONT, _FONT_SCALE, colour, 1, cv2.LINE_AA)


def _ascii(text: str) -> str:
    return "".join(letter if " " <= letter <= "~" else "?" for letter in text)


def text_width(text: str) -> int:
    return cv2.getTextSize(_ascii(text), _FONT, _FONT_SCALE, 1)[0][0] + 6


def resized(pixels: Pixels, width: int) -> Pixels:
    """Keep the proportions, as far as a video's even height allows."""
    height = max(2, round(len(pixels) * width / pixels.shape[1] / 2) * 2)
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


def encode(pixels: Pixels, suffix: str = ".png") -> bytes:
    return cv2.imencode(suffix, pixels[..., ::-1])[1].tobytes()


def decode(data: bytes) -> Pixels:
    bgr = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    return np.asarray(bgr, np.uint8)[..., ::-1]


def film(frames: Iterable[Pixels], rate: float) -> bytes:
    """Return a WebM."""
    with tempfile.TemporaryDirectory() as folder:
        path, writer = Path(folder, "episode.webm"), None
        for frame in frames:
            if writer is None:
                size = (frame.shape[1], frame.shape[0])
                writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"VP80"), rate, size)
            writer.write(frame[..., ::-1])
        if writer is not None:
            writer.release()
        return path.read_bytes()
