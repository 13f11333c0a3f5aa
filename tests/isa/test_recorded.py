"""The published encodings and programs. Each row's stated meaning is put into our syntax here, and
must assemble to the row's bytes."""

import csv
import json
import re

import pytest

# Rows that a driver's tests or a probe have, but that the compiler may not emit. They are checked
# like the others, except for their evidence.
NOT_FOR_THE_COMPILER = {
    "8f 05 54 03 00 02": "only Apple's code breaks on predicate 2",
    "8f 04 56 22": "drivers leave the wait mask of control flow at 0",
    "c7 06 56 00 02 00 10 10 14 a6 06 00": "the two release bits have never been told apart",
    "c7 06 56 00 02 00 0a 10 14 a2 02 00": "the two release bits have never been told apart",
    "af 04 54 08 03 1c 0a 01": "a later driver requires an even source register",
}

CORE_SPELLINGS = [
    (r" imm=(\w+)", r", #\1"),
    (r"^(zero\.4 \w+)", r"\1, #0"),
    (r"^fmulproj\.8", "fmulproj"),
    (r"^isub64", "isub"),
    (r"^simd_shuffle_fill_(\w+) (\S+), data (\S+), fill (\S+), delta (\S+)",
     r"shuffle_fill \2, \3, \5, \4 op=\1"),
    (r"^(simd|quad)_shuffle_(\w+) (.*)", r"shuffle \3 op=\2 \1"),
    (r"^(simd|quad)_(\w+) (.*)", r"reduce \3 op=\2 \1"),
    (r" simd$", ""),
    (r"op=hadd", "op=fadd"),
]

ACCESS = "fmt={fmt} step={step} offset={offset}"
TEXTURE = ("mode={mode} sel={channels} gather={gather} query={query} offx={offx} offy={offy} "
           "offz={offz}")
IO_SPELLINGS = {
    "LD": "ld {dst}{narrow}, {base}, {index} " + ACCESS + " more={more}",
    "ST": "st {base}, {index}, {data}{narrow} " + ACCESS,
    "ATOM": "atom {result}, {base}{destroyed}, {index}, {data}.rel op={op}",
    "ATOMRES": "atomres {dst}, f0 wait=1",
    "TGLD": "tgld {dst}, {root}, {half_index} fmt={fmt} step={step}",
    "TGST": "tgst {root}, {half_index}, {data}.rel fmt={fmt} step={step}",
    "TGATOM": "tgatom {dst}, {root}, {half_index}.rel, {data}.rel op={op} slot={slotnum}",
    "SAVE": "save f{word}, {src}.rel",
    "FILL": "fill {dst}, f{word}",
    "PLD": "pld {dst}, {index} offset={offset}",
    "PST": "pst {index}, {data}.rel offset={offset}",
    "FENCE": "fence ctl={ctl} variant={variant}",
    "PUBMUL": "fmul {dst}.c, {a}, {b}",
    "PROJ": "fmulproj {dst}.c, {a}, {b} cf={cf}",
    "TEX": "tex.14 {dst}, {pub}, #{tex}, #{smp} " + TEXTURE,
    "TEXR": "tex.20 {dst}, {pub}, {tex_reg}, {sampler} " + TEXTURE,
    "CUBE": "cube {dst}, {x}, {y}, {z} op={op}",
    "IMGW": "imgw {pub}, {image_pair} dim={dim} layered={layered} wide={wide} float={float}",
    "BLKST": "blkst {pub}, #{image} mode={mode} fmt={fmt} slot={signal}",
    "SR": "getsr.4 {dst}{sr_half} sr={sr}",
    "SRX": "getsr.8 {dst} sr={sr}",
    "VARY": "vary {pub} out={out}",
    "ITER": "iter {dst}, {position} cf={cf}",
    "LDCF": "ldcf {dst} cf={cf}",
    "IPOS": "ipos {dst}, {src}.rel sample={sample}",
    "ACQ": "acq ctl={ctl}",
    "REL": "rel ctl={ctl}",
    "COV": "cov {pub}",
    "ZS": "zs {pub} mode={mode}",
    "TLD": "tld {dst}, {mask} word={word}",
    "TST": "tst {data}, {mask} word={word}",
}
CHANNELS = "r g b a ra rg rgb rgba rb gb ga ba rba rga gba".split()


class Fields(dict):
    def __missing__(self, key):
        return "0"

    def flag(self, key, text):
        return text if self[key] == "1" else ""


def pair(letter, number):
    return f"{letter}{number}:{letter}{int(number) + 1}"


def half(letter, number):
    return f"{letter}{int(number) // 2}{'lh'[int(number) % 2]}"


def spell_core(meaning):
    for pattern, replacement in CORE_SPELLINGS:
        meaning = re.sub(pattern, replacement, meaning)
    return meaning


def spell_io(meaning):
    name, *words = meaning.partition(";")[0].split()
    f = Fields(word.split("=") for word in words)
    base = pair("r", f["base"][1:]) if "base_gpr" in f else pair("u", 2 * int(f["base"]))
    derived = {
        "base": base + f.flag("base_rel", ".rel"),
        "destroyed": f.flag("base_gpr", ".rel"),
        "index": f.get("index", "#0") + f.flag("index_rel", ".rel"),
        "half_index": f["index"] + "l" + f.flag("index_rel", ".rel"),
        "narrow": "l" if f["fmt"] in ("0x21", "0x01") else "",
        "step": [16, 1, 2, 4, 8][int(f["scale"])],
        "result": "f0" if "ret" in f else "_",
        "root": half("u", f["root"]),
        "variant": "fragment" if f["variant"] == "2" else "usual",
        "channels": CHANNELS[int(f["sel"])],
        "tex_reg": f["tex_reg"] + f.flag("tex_rel", ".rel"),
        "sampler": f.get("smp_reg", "#" + f["smp"]) + f.flag("smp_rel", ".rel"),
        "image_pair": pair("r", f["image"].lstrip("r")) + f.flag("image_rel", ".rel"),
        "layered": 1 - int(f["unlayered"]),
        "sr_half": "" if "w32" in f else "l",
        "position": f.get("pos", "_") + f.flag("pos_rel", ".rel"),
        "mask": (half("r", f["mask"]) if "mask_gpr" in f else "#" + f["mask"])
        + f.flag("mask_rel", ".rel"),
        **{key: f[key] + f.flag(f"{key}_rel", ".rel") + f.flag(f"{key}_keep", ".c")
           for key in "abxyz"},
    }
    return IO_SPELLINGS[name].format_map(Fields(f, **derived)) + "".join(
        f" {key}={f[key]}" for key in ("slot", "wait") if key in f)


@pytest.mark.parametrize("name, spell", [("encodings-core.tsv", spell_core),
                                         ("encodings-io.tsv", spell_io)])
def test_every_row(quince, vectors, name, spell):
    with open(vectors / name, newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    texts = [spell(row["meaning"]) for row in rows]
    result = quince("asm", "-", input="\n".join(texts))
    assert result.stderr == "" and len(rows) > 100
    assert list(zip(texts, result.stdout.splitlines())) == \
        [(text, row["hex"]) for text, row in zip(texts, rows)]

    lines = json.loads(quince("disasm", "--json", "-", input=result.stdout).stdout)["instructions"]
    assert quince("asm", "-", input="\n".join(line["text"] for line in lines)).stdout == \
        result.stdout
    for row, line in zip(rows, lines, strict=True):
        assert line["problem"] is None and "flip=" not in line["text"], row
        if not row["evidence"].lstrip("[").startswith("O"):
            assert (line["evidence"] in "OI") == (row["hex"] in NOT_FOR_THE_COMPILER), row


def test_every_program_survives_and_every_strict_one_is_accepted(quince, vectors, recorded_hazards):
    cases = [json.loads(line) for line in (vectors / "programs.jsonl").read_text().splitlines()]
    texts = []
    for case in cases:
        result = quince("disasm", "--check", "-", input=case["code"])
        texts.append(result.stdout.replace("L", f"L{len(texts)}_"))
        rule = recorded_hazards.get(case["name"])
        if rule in (None, "misaligned-access"):  # addresses are known only when it runs
            assert result.returncode == 0, result.stderr
        else:
            assert result.returncode == 1 and f": {rule}: " in result.stderr, case["name"]
    assembled = json.loads(quince("asm", "--json", "-", input="".join(texts)).stdout)
    assert cases and assembled["code"] == "".join(case["code"] for case in cases)


# The copy of this one was never checked, and is wrong. Bit 2 has moved from the last byte of the
# cube at +0x46, which so lacks op=s, to the second byte of the next, which so is no cube.
MISCOPIED = {"e37_k_tex_array_cube": "unknown-instruction"}


def test_graphics_programs_pass_survive_and_may_not_be_emitted(quince, vectors):
    lines = (vectors / "graphics-programs.jsonl").read_text().splitlines()
    cases, texts = list(map(json.loads, lines)), []
    for case in cases:
        check = ("disasm", "--stage", case["stage"], "--json", "-")
        report = json.loads(quince(*check, "--check", input=case["code"]).stdout)
        assert (report["hazard"] or {}).get("rule") == MISCOPIED.get(case["name"]), case["name"]
        assert any(line["evidence"] in ("O", "I") for line in report["instructions"]), case["name"]
        for line in report["instructions"]:
            label = f"{line['label']}: " if line["label"] else ""
            texts.append((label + line["text"]).replace("L1", f"L1_{case['name']}"))
    assembled = json.loads(quince("asm", "--json", "-", input="\n".join(texts)).stdout)
    assert len(cases) > 100 and assembled["code"] == "".join(case["code"] for case in cases)
