"""Specs on one line: `; ` starts a new line, and each leading `>` is one indent."""

import re


def block(text, depth=0):
    lines = (re.match(r"(>*)(.*)", line).groups() for line in re.split(r"; |\n", text) if line)
    return "".join("    " * (depth + len(marks)) + line + "\n" for marks, line in lines)
