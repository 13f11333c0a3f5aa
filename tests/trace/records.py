"""Takes trace files apart and puts them together, by docs/trace-format.md alone."""

import ctypes
import struct
import zlib

START_B = 12
HEADER, PAGE, STEP, RESULT, END = range(1, 6)

zstd = ctypes.CDLL("libzstd.so.1")
for function in (zstd.ZSTD_compress, zstd.ZSTD_decompress):
    function.restype = ctypes.c_size_t
    function.argtypes = [ctypes.c_char_p, ctypes.c_size_t] * 2


def pack(plain):
    room = ctypes.create_string_buffer(len(plain) + 1024)
    size_B = zstd.ZSTD_compress(room, len(room), bytes(plain), len(plain), 1)
    return room.raw[:size_B]


def unpack(packed):
    room = ctypes.create_string_buffer(2**20)
    size_B = zstd.ZSTD_decompress(room, len(room), packed, len(packed))
    return bytearray(room.raw[:size_B])


def split(data):
    """Gives (type, payload) pairs."""
    at = START_B
    while at < len(data):
        kind, size_B, _ = struct.unpack_from("<III", data, at)
        yield kind, data[at + 12:at + 12 + size_B]
        at += 12 + size_B


def join(data, records):
    """A file with the start of `data`, and these records."""
    parts = [data[:START_B]]
    for kind, payload in records:
        frame = struct.pack("<II", kind, len(payload))
        parts += [frame, struct.pack("<I", zlib.crc32(frame + payload)), payload]
    return b"".join(parts)


def edited(data, kind, edit):
    """Lets `edit` change the unpacked bytes of the first step or result."""
    records = list(split(data))
    index = next(i for i, record in enumerate(records) if record[0] == kind)
    plain = unpack(records[index][1])
    edit(plain)
    records[index] = kind, pack(plain)
    return join(data, records)
