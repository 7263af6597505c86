"""Packs the weights into the tables that `weights.rs` reads."""

import struct

import numpy as np
from features import Feature, is_of_concepts
from vectors import Floats

SLOTS, MASK = 8, 2**64 - 1
CLASS_BUCKETS, CLASS_UNIT = 24_576, 16
KIND_BUCKETS, KIND_UNIT, MOST_KINDS = 8_192, 10, 12


def mixed(key: int) -> int:
    return (key ^ key >> 29) * 0x9E3779B97F4A7C15 & MASK


def then(first: int, second: int) -> int:
    return (mixed(first) << 23 & MASK | mixed(first) >> 41) ^ second


def key_of(feature: Feature) -> int:
    keys = []
    for part in feature:
        state = 0xCBF29CE484222325
        for byte in part.encode():
            state = (state ^ byte) * 0x100000001B3 & MASK
        keys.append(state)
    if is_of_concepts(feature):
        keys.sort()
    return keys[0] if len(keys) == 1 else then(*keys)


def pack(entries: list[tuple[float, int, bytes]], size: int) -> bytes:
    """Takes each entry's worth, key and slot. A full bucket keeps the worthiest."""
    if len({key for _, key, _ in entries}) < len(entries):
        raise ValueError("two features share a key")
    buckets: list[dict[int, bytes]] = [{} for _ in range(size)]
    for _, key, slot in sorted(entries, reverse=True):
        bucket = buckets[(mixed(key) >> 32) * size >> 32]
        if len(bucket) < SLOTS:
            bucket.setdefault(max(mixed(key) >> 16 & 0xFFFF, 1), slot)
    return b"".join(
        struct.pack(f"<{len(bucket)}H", *bucket).ljust(2 * SLOTS, b"\0")
        + b"".join(bucket.values()).ljust(len(slot) * SLOTS, b"\0")
        for bucket in buckets
    )


def of_classes(features: list[Feature], weights: Floats) -> bytes:
    rounded = np.rint(weights * CLASS_UNIT).clip(-127, 127).astype(np.int8)
    entries = [
        (float(np.abs(row).max()), key_of(feature), row.tobytes())
        for feature, row in zip(features, rounded, strict=True)
        # A word without weight is kept, or it would be taken for a compound.
        if row.any() or len(feature) == 1
    ]
    return pack(entries, CLASS_BUCKETS)


def of_kinds(features: list[Feature], weights: list[Floats], counts: Floats) -> bytes:
    """Only the differences between kinds matter, so each row is shifted to fit half a byte."""
    entries = []
    for index, of_class in enumerate(weights):
        halves = np.zeros((len(features), MOST_KINDS), np.uint8)
        floor = np.maximum(of_class.min(axis=1), of_class.max(axis=1) - 15 / KIND_UNIT)
        shifted = (of_class - floor[:, None]) * KIND_UNIT
        halves[:, : of_class.shape[1]] = np.rint(shifted).clip(0, 15)
        worths = halves.max(axis=1) * np.sqrt(1 + counts)
        salt = key_of((str(index),))
        entries += [
            (float(worth), then(key_of(feature), salt), (row[::2] | row[1::2] << 4).tobytes())
            for feature, row, worth in zip(features, halves, worths, strict=True)
            if worth
        ]
    return pack(entries, KIND_BUCKETS)
