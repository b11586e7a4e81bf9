"""Runs clang-tidy on all that Bazel compiles, and leaves compile_commands.json for editors.

Nearly all of its time goes into parsing the libraries' headers, so a folder's files are checked as
one unit; if their private names clash, one by one. A unit that passed is not checked again until
it, a header of its own or the configuration changes. tools/lint runs it, after the build.
"""

import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple

PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "ranktap/tidy"
TIDY = os.environ["CLANG_TIDY"]
CONFIG = Path(".clang-tidy").resolve()
GCC_ONLY = ("-fno-canonical-system-headers", "-frandom-seed", "-Werror", "-D__")
CLANG_ONLY = (
    "-Wno-unknown-warning-option",
    "-Wthread-safety",
    "-fexceptions",
    # Boost 1.74 does not notice that Clang has standard coroutines.
    "-DBOOST_ASIO_HAS_CO_AWAIT",
    "-DBOOST_ASIO_HAS_STD_COROUTINE",
)


class Compilation(NamedTuple):
    flags: list[str]
    inputs: list[Path]  # Every file that the compiler read.


def bazel(verb: str, *words: str) -> str:
    return subprocess.check_output(
        ["bazel", verb, *os.environ.get("BAZEL_FLAGS", "").split(), *words], text=True
    )


def files_in(root: Path, source: str) -> list[str]:
    """Our own C++ files that a compilation of `source` covers."""
    if Path(source).name.startswith("joined_"):
        return re.findall(r'"(.*)"', (root / source).read_text())
    return [source] if source.endswith(".cc") and not source.startswith("bazel-out") else []


def sources(root: Path) -> dict[str, Compilation]:
    """Each source file, with its first compilation."""
    graph = bazel(
        "aquery", "--noshow_progress", "--output=jsonproto", "mnemonic(CppCompile, //...)"
    )
    found: dict[str, Compilation] = {}
    for words in sorted(action["arguments"] for action in json.loads(graph)["actions"]):
        source = words[words.index("-c") + 1]
        flags = [flag for flag in words[1 : words.index("-c")] if not flag.startswith(GCC_ONLY)]
        rule = root / flags[flags.index("-MF") + 1]
        del flags[flags.index("-MD") : flags.index("-MD") + 3]
        if names := [name for name in files_in(root, source) if name not in found]:
            inputs = [root / word for word in rule.read_text().split()[1:] if word != "\\"]
            found |= dict.fromkeys(names, Compilation(flags, inputs))
    return found


def unit_of(source: str) -> str:
    if "int main(" in Path(source).read_text():
        return source
    return (
        f"{Path(source).parts[0]} tests"
        if source.endswith("_test.cc")
        else str(Path(source).parent)
    )


@cache
def digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def passes(root: Path, unit: dict[str, Compilation]) -> bool:
    flags = [flag for each in unit.values() for flag in each.flags]
    inputs = {CONFIG}.union(*(each.inputs for each in unit.values()))
    facts = [TIDY, *sorted(unit), *flags, *sorted(map(digest_of, inputs))]
    mark = PASSED / hashlib.sha256(repr(facts).encode()).hexdigest()
    if mark.exists():
        return True
    with tempfile.NamedTemporaryFile("w", suffix=".cc") as whole:
        whole.writelines(f'#include "{source}"  // NOLINT\n' for source in sorted(unit))
        whole.flush()
        result = subprocess.run(
            [TIDY, "--quiet", f"--config-file={CONFIG}", whole.name, "--", *flags, *CLANG_ONLY],
            cwd=root,
            capture_output=True,
            text=True,
        )
    if "[clang-diagnostic-error]" in result.stdout and len(unit) > 1:
        print(f"clang-tidy: checking one by one, since {result.stdout.splitlines()[0]}", flush=True)
        passed = sum(not passes(root, {source: unit[source]}) for source in unit) == 0
    else:
        passed = result.returncode == 0
        print("" if passed else result.stdout or result.stderr, end="", flush=True)
    if passed:
        mark.touch()
    return passed


def main() -> int:
    root = Path(bazel("info", "execution_root").strip())
    units: dict[str, dict[str, Compilation]] = defaultdict(dict)
    commands = []
    for source, compilation in sources(root).items():
        units[unit_of(source)][source] = compilation
        arguments = ["g++", *compilation.flags, "-c", source]
        commands.append({"directory": str(root), "file": source, "arguments": arguments})
    Path("compile_commands.json").write_text(json.dumps(commands))
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda unit: passes(root, unit), units.values()))
    print(f"clang-tidy: {results.count(False)} of {len(results)} units have findings")
    return 0 if results and all(results) else 1


sys.exit(main())
