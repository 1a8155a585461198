"""WGSL that Chrome accepts, and that Safari 26 refuses or gets wrong.

The rules were found with `wgslc`, WebKit's own compiler, as of WebKitGTK 2.50. If TABTHINK_WGSLC names a build of
it, whole modules go through that as well, which also checks the limits on their variables' sizes.
"""

import os
import re
import subprocess
import tempfile

WGSLC = os.environ.get("TABTHINK_WGSLC")

_FEATURES = (
    "packed_4x8_integer_dot_product|pointer_composite_access|"
    "readonly_and_readwrite_storage_textures|unrestricted_pointer_parameters"
)
#: What to do instead, and the pattern that must not occur.
RULES = {
    "Use a const: no expression may compute with an override": r"\boverride\s",
    "Enable no extension but f16": r"\benable\s(?!\s*f16\s*;)",
    "Require only the four first language features": rf"\brequires\s(?!(\s*({_FEATURES})\s*,?)+;)",
    "Do without subgroups": r"\b(subgroup|quad(?=Broadcast|Swap))[A-Z]\w*\s*[(<]|@builtin\((num_)?subgroup",
    "Compute linear indices from the ids": r"@builtin\(\s*(global_invocation|workgroup)_index",
    "Use a uniform buffer, not immediate data": r"\bvar\s*<\s*immediate",
    "Put no attribute on a statement": r"@\w+\([^)]*\)\s*(if|for|while|loop|switch)\b",
    "Start and step a for loop by an assignment": r"\bfor\s*\((\s*|([^;]*;){2}\s*)(\w+\s*\(|_\s*=)",
    "Assign components one at a time, not a swizzle": r"\.([xyzw]{2,4}|[rgba]{2,4})\s*[-+*/]?=(?!=)",
    "Put a right shift in an array's size in brackets": r"\barray<[^;(){}<]*,[^;(){}<]*>>\s*[\w(][^;]*>",
    "Load an atomic with atomicLoad": r"(?s)var<workgroup>\s*(\w+)\s*:\s*atomic.*workgroupUniformLoad\(&\1\)",
    "Keep matrices of three rows out of buffers": r"var<(storage|uniform)[^;]*\bmat\dx3",
    "Unpack 16-bit norms by hand: Metal gets them wrong on an M3": r"\bunpack2x16[us]norm\b",
    "Write tanh(clamp(...)): Metal's fast tanh overflows to NaN": r"(?<![\w.])tanh\((?!\s*clamp\()",
    "Compute the index first: `a[atomicAdd()] += b` adds twice": r"\[[^\];]*\batomic\w*\([^;]*\]\s*[-+*/%|&^]=",
}


def broken_rules(code):
    bare = re.sub(r"(?s)//[^\n]*|/\*.*?\*/", "", code)
    return [rule for rule, pattern in RULES.items() if re.search(pattern, bare)]


def webkit_refusal(code):
    """What WebKit's compiler says against a whole module; "" if it takes it, or is not installed."""
    if not WGSLC:
        return ""
    with tempfile.NamedTemporaryFile("w", suffix=".wgsl") as file:
        file.write(code)
        file.flush()
        return subprocess.run([WGSLC, file.name], capture_output=True, text=True, check=False).stderr
