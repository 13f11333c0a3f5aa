#!/usr/bin/env python3
"""Writes the manual page quince(1) from the command's own help, so that the two cannot differ.

Usage: manual.py [EMULATOR] QUINCE
"""

import os
import re
import subprocess
import sys


def escaped(text: str) -> str:
    text = text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq").replace("`", "\\(ga")
    return re.sub(r"^\.", r"\\&.", text, flags=re.MULTILINE)


def verbatim(text: str) -> str:
    return f".nf\n{escaped(text.strip())}\n.fi"


def manual(quince: list[str]) -> str:
    def output(*arguments: str, **environment: str) -> str:
        return subprocess.run([*quince, *arguments], env=os.environ | environment, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=True).stdout

    overview = output("--help")
    parts = [f'.TH QUINCE 1 "" "{output("--version").strip()}"',
             ".SH NAME", r"quince \- driver and simulator for the GPU of Apple's M4",
             ".SH SYNOPSIS", verbatim(overview), ".SH COMMANDS"]
    for command in re.findall(r"^  ([a-z]+)  ", overview, re.MULTILINE):
        parts += [f".SS quince {command}", verbatim(output("help", command))]
    parts += [".SH ENVIRONMENT",
              ".TP\n.B QUINCE_DEVICE", escaped("The device to use when --device is not given."),
              ".TP\n.B QUINCE_DEBUG", "A list of flags; the flag help prints them all.",
              ".TP\n.B QUINCE_SIM_ALTER", "Assumptions to make false in the simulator; see check.",
              ".SH SEE ALSO", "The pages in share/doc/quince/docs, beside this installation."]
    return "\n".join(parts) + "\n"


if __name__ == "__main__":
    sys.stdout.write(manual(sys.argv[1:]))
