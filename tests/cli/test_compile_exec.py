"""Compute shaders go through `quince compile` and `quince exec`, and give what Python computes."""

import itertools
import json
import math
import random
import struct
from pathlib import Path

import pytest

SHADERS = Path(__file__).resolve().parent.parent / "shaders"
MASK = 2**32 - 1

pytestmark = pytest.mark.usefixtures("with_gl")


def word(value):
    if isinstance(value, float):
        return struct.unpack("<I", struct.pack("<f", value))[0]
    return int(value) & MASK


def single(value):
    return struct.unpack("<f", struct.pack("<f", value))[0]


@pytest.fixture(params=["", "spill"], ids=["plain", "spill"])
def check(quince, request):
    """check(source, settings, expected): both map a block's or uniform's name to its values."""

    def run(source, settings, expected, groups=1, ulp=0):
        sets = [f"--set={name}=" + ",".join(hex(word(value)) for value in values)
                for name, values in settings.items()]
        compiled = quince("compile", "--json", "--stage=compute", f"--groups={groups}", *sets, "-",
                          input=source, env={"QUINCE_DEBUG": request.param})
        assert compiled.returncode == 0, compiled.stderr
        case = json.loads(compiled.stdout)
        slots = {buffer["name"]: buffer["slot"] for buffer in case["buffers"]}
        case["expect"] = [{"slot": slots[name], "offset": 0, **({"ulp": ulp} if ulp else {}),
                           "words": [f"{word(value):08x}" for value in values]}
                          for name, values in expected.items()]
        result = quince("exec", "-", input=json.dumps(case))
        assert "1 passed, 0 failed, 0 skipped" in result.stdout, result.stdout + result.stderr

    return run


def corpus(name):
    return (SHADERS / name).read_text()


def numbers(count, limit):
    generator = random.Random(count)
    return [generator.randrange(limit) for _ in range(count)]


def test_square(check):
    check(corpus("square.comp"), {"0": [1, 2, 3, 70000]}, {"Numbers": [1, 4, 9, 70000**2]})


def test_prefix_sums_through_shared_memory(check):
    values = numbers(256, 1000)
    sums = [*itertools.accumulate(values[:128]), *itertools.accumulate(values[128:])]
    check(corpus("scan.comp"), {"Numbers": values}, {"Sums": sums}, groups=2)


def test_histogram_with_atomics(check):
    values = numbers(500, 2**32)
    bins = [sum(value % 13 == remainder for value in values) for remainder in range(16)]
    check(corpus("histogram.comp"), {"Numbers": values, "modulus": [13]},
          {"Result": bins + [max(values)], "counters0": [500]}, groups=3)


def test_sorting_a_private_array(check):
    values = [value - 500 for value in numbers(8 * 24, 1000)]
    rows = [sorted(values[start:start + 24]) for start in range(0, len(values), 24)]
    check(corpus("sort.comp"), {"Rows": values}, {"Rows": sum(rows, [])})


def test_more_live_values_than_registers(check):
    values = [float(value + 1) for value in numbers(2 * 8 * 16, 100)]
    twice_the_next_column = [2.0 * (row == (column + 1) % 4)
                             for column in range(4) for row in range(4)]
    result = [8 * values[i // 16 * 16 + (i + 12) % 16] for i in range(len(values))]
    check(corpus("matrices.comp"), {"Matrices": values, "Step": twice_the_next_column + [3]},
          {"Matrices": result})


def test_an_index_past_a_private_or_shared_array_harms_nothing(check):
    source = """#version 310 es
        layout(local_size_x = 1) in;
        layout(std430, binding = 0) buffer Data { int index, result, unknown; };
        shared int common_values[40];
        void main() {
            int own[40];
            own[index] = 1;
            common_values[-index] = own[-index];
            unknown = common_values[index];
            result = 7;
        }"""
    check(source, {"Data": [100000]}, {"Data": [100000, 7]})


def test_compare_and_swap(check):
    source = """#version 310 es
        layout(local_size_x = 1) in;
        layout(std430, binding = 0) buffer Data { int cell, old[4], last; };
        shared int near;
        void main() {
            near = cell;
            old[0] = atomicCompSwap(cell, 4, 9);
            old[1] = atomicCompSwap(cell, 5, 6);
            old[2] = atomicCompSwap(near, 5, -1);
            old[3] = atomicMin(near, -3);
            last = near;
        }"""
    check(source, {"Data": [5]}, {"Data": [6, 5, 5, 5, -1, -3]})


def check_expressions(check, glsl_type, pairs, table, ulp=0):
    """Evaluates each expression of a and b for each pair."""
    body = "".join(f"results[{len(table)}u * i + {n}u] = {glsl_type}({expression});\n"
                   for n, expression in enumerate(table))
    source = f"""#version 310 es
        layout(local_size_x = 1) in;
        layout(std430, binding = 0) buffer Pairs {{ {glsl_type} pairs[]; }};
        layout(std430, binding = 1) buffer Results {{ {glsl_type} results[]; }};
        void main() {{
            uint i = gl_WorkGroupID.x;
            {glsl_type} a = pairs[2u * i], b = pairs[2u * i + 1u], high, low;
            {body}
        }}"""
    expected = [function(a, b) for a, b in pairs for function in table.values()]
    if glsl_type == "float":
        expected = [float(value) for value in expected]
    check(source, {"Pairs": sum(pairs, ()), "Results": [0] * len(expected)}, {"Results": expected},
          groups=len(pairs), ulp=ulp)


def test_unsigned_arithmetic(check):
    edges = [1, 2, 7, 255, 65536, 2**31 - 1, 2**31, 3141592653, MASK]
    check_expressions(check, "uint", list(itertools.product(edges, edges)), {
        "a / b": lambda a, b: a // b,
        "a % b": lambda a, b: a % b,
        "a / 7u": lambda a, b: a // 7,
        "a << (b & 31u)": lambda a, b: a << (b & 31),
        "(umulExtended(a, b, high, low), high)": lambda a, b: a * b >> 32,
        "(uaddCarry(a, b, high), high)": lambda a, b: (a + b) >> 32,
        "(usubBorrow(a, b, high), high)": lambda a, b: a < b,
        "bitCount(a)": lambda a, b: bin(a).count("1"),
        "findLSB(a)": lambda a, b: (a & -a).bit_length() - 1,
        "bitfieldReverse(a)": lambda a, b: int(f"{a:032b}"[::-1], 2),
        "bitfieldExtract(a, 4, int(b & 15u))": lambda a, b: a >> 4 & (1 << (b & 15)) - 1,
        "bitfieldInsert(a, b, 8, 12)": lambda a, b: a & ~0xfff00 | (b & 0xfff) << 8,
    })


def test_signed_arithmetic(check):
    edges = [-2**31 + 1, -100000, -7, -1, 1, 3, 256, 2**31 - 1]
    check_expressions(check, "int", list(itertools.product(edges, edges)), {
        "a / b": lambda a, b: abs(a) // abs(b) * (1 if a * b > 0 else -1),
        "a / -3": lambda a, b: abs(a) // 3 * (-1 if a > 0 else 1),
        "a >> (b & 31)": lambda a, b: a >> (b & 31),
        "(imulExtended(a, b, high, low), high)": lambda a, b: a * b >> 32,
        "sign(a) * abs(b)": lambda a, b: abs(b) if a > 0 else -abs(b),
        "clamp(a, -7, 256)": lambda a, b: min(max(a, -7), 256),
        "a < b ^^ a == 3": lambda a, b: (a < b) != (a == 3),
        "findMSB(a)": lambda a, b: max(a, ~a).bit_length() - 1,
        "bitfieldExtract(a, 2, 8)": lambda a, b: ((a >> 2 & 255) ^ 128) - 128,
    })


def test_exact_float_functions(check):
    pairs = list(itertools.product([-2.5, -0.75, 1.5, 3.25, 1000.5], [0.5, 4.0]))
    check_expressions(check, "float", pairs, {
        "fract(a)": lambda a, b: a - math.floor(a),
        "roundEven(a)": lambda a, b: round(a),
        "mod(a, b) + 1.0": lambda a, b: a % b + 1,
        "sign(a)": lambda a, b: math.copysign(1, a),
        "step(b, a)": lambda a, b: a >= b,
        "mix(a, b, 0.25)": lambda a, b: 0.75 * a + 0.25 * b,
        "ldexp(a, int(b))": lambda a, b: math.ldexp(a, int(b)),
        "unpackHalf2x16(packHalf2x16(vec2(b, a))).y": lambda a, b: a,
        "packUnorm4x8(vec4(a, b, 0, 0))": lambda a, b: 255 * (a > 1) + 256 * min(255, 256 * b),
    })


def test_float_functions_within_their_precision(check):
    pairs = [(single(a), single(b)) for a in (0.3, 0.6, 2.2, 2.6, 3.9, 5.5) for b in (-1.7, 0.4)]
    check_expressions(check, "float", pairs, {
        "a / b": lambda a, b: a / b,
        "sqrt(a)": lambda a, b: math.sqrt(a),
        "inversesqrt(a)": lambda a, b: a**-0.5,
        "pow(a, b)": lambda a, b: a**b,
        "exp(b)": lambda a, b: math.exp(b),
        "log(a)": lambda a, b: math.log(a),
        "sin(a)": lambda a, b: math.sin(a),
        "sin(-a)": lambda a, b: -math.sin(a),
        "cos(a)": lambda a, b: math.cos(a),
    }, ulp=16)


def test_sine_and_cosine_never_pass_one(check):
    pairs = [(single(step * 1.1e-5), single(math.pi / 2)) for step in range(-20, 20)]
    check_expressions(check, "float", pairs, {
        "max(cos(a), sin(a + b)) <= 1.0": lambda a, b: True,
        "min(cos(a + 2.0 * b), sin(a - b)) >= -1.0": lambda a, b: True,
    })


def test_constant_arrays_keep_their_values(check):
    source = """#version 310 es
        layout(local_size_x = 4) in;
        layout(std430) buffer Out { float values[]; };
        struct Entry { bool used; mat2 m; };
        const Entry entries[2] = Entry[](Entry(false, mat2(1, 2, 3, 4)), Entry(true, mat2(5)));
        const int squares[4] = int[](0, 1, 4, 9);
        uniform float more;
        void main() {
            uint i = gl_LocalInvocationID.x;
            values[i] = float(squares[i]) + entries[i % 2u].m[1].y + more +
                        (entries[i / 2u].used ? 100.0 : 0.0);
        }"""
    check(source, {"more": [0.5]}, {"Out": [4.5, 6.5, 108.5, 114.5]})
