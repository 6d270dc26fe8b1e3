"""A contact sheet: which moments of an episode it shows, and how they are laid out."""

import itertools
from collections.abc import Container

import numpy as np

from etude.host.pictures import LINE_PX, Pixels, write
from etude.wire import Message

# Twelve tiles at this scale are about as large a picture as a model reads unshrunk.
SCALE = 0.5
_COLUMNS, _MOST_TILES = 4, 12
_GAP_PX = 2
_TROUBLE = (255, 120, 100)


def choose(shots: list[Message], marked: Container[str]) -> list[Message]:
    """Keep the shots that show something new: the first troubles, and others evenly spread."""
    news = shots[:1] + [
        shot
        for before, shot in itertools.pairwise(shots)
        if shot["tick"] != before["tick"] or shot["trouble"] or str(shot["call"]) in marked
    ]
    if len(news) > _MOST_TILES:  # to look changes nothing in the picture
        pairs = itertools.pairwise(news)
        news = news[:1] + [b for a, b in pairs if b["tick"] != a["tick"] or b["trouble"]]
    kept = [at for at, shot in enumerate(news) if shot["trouble"]][: _MOST_TILES // 3]
    rest = [at for at in range(len(news)) if at not in kept]
    spread = np.linspace(0, len(rest) - 1, min(len(rest), _MOST_TILES - len(kept)))
    return [news[at] for at in sorted(kept + [rest[round(place)] for place in spread])]


def lay_out(shots: list[Message], pictures: list[Pixels]) -> Pixels:
    tiles = [_caption(shot, picture) for shot, picture in zip(shots, pictures, strict=True)]
    columns = min(len(tiles), _COLUMNS)
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % columns)
    return np.vstack([np.hstack(tiles[at : at + columns]) for at in range(0, len(tiles), columns)])


def _caption(shot: Message, picture: Pixels) -> Pixels:
    tile = np.pad(picture, ((LINE_PX, _GAP_PX), (0, _GAP_PX), (0, 0)))
    write(tile, shot["label"], 0, 0)
    if shot["trouble"]:
        write(tile, shot["trouble"], 0, len(tile) - _GAP_PX - LINE_PX, _TROUBLE)
    return tile
