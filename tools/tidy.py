"""Runs clang-tidy on all that Bazel compiles, and leaves compile_commands.json for editors.

Nearly all of its time goes into the libraries' headers, so a folder's files are checked as one
unit; if their private names clash, one by one. A unit that passed is not checked again until it,
a header of its own or the configuration changes.
"""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "ranktap/tidy"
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

Flags = list[str]


def bazel(verb: str, *words: str) -> str:
    return subprocess.check_output(
        ["bazel", verb, *os.environ.get("BAZEL_FLAGS", "").split(), *words], text=True
    )


def sources() -> dict[str, Flags]:
    """Each source file, with the flags of its first compilation."""
    graph = bazel(
        "aquery", "--noshow_progress", "--output=jsonproto", "mnemonic(CppCompile, //...)"
    )
    found: dict[str, Flags] = {}
    for words in sorted(action["arguments"] for action in json.loads(graph)["actions"]):
        source = words[words.index("-c") + 1]
        flags = words[1 : words.index("-c")]
        del flags[flags.index("-MD") : flags.index("-MD") + 3]
        if source.endswith(".cc") and not source.startswith("bazel-out"):
            found.setdefault(source, [flag for flag in flags if not flag.startswith(GCC_ONLY)])
    return found


def unit_of(source: str) -> str:
    if "int main(" in Path(source).read_text():
        return source
    return (
        f"{Path(source).parts[0]} tests"
        if source.endswith("_test.cc")
        else str(Path(source).parent)
    )


def passes(root: Path, unit: dict[str, Flags]) -> bool:
    flags = [flag for each in unit.values() for flag in each]
    with tempfile.NamedTemporaryFile("w", suffix=".cc") as whole:
        whole.writelines(f'#include "{source}"  // NOLINT\n' for source in sorted(unit))
        whole.flush()
        text = subprocess.check_output(
            ["g++", "-E", "-C", "-P", "-w", *flags, whole.name], cwd=root
        )
        mark = PASSED / hashlib.sha256(text + CONFIG.read_bytes()).hexdigest()
        if mark.exists():
            return True
        command = ["clang-tidy", "--quiet", f"--config-file={CONFIG}", whole.name, "--", *flags]
        result = subprocess.run(
            [*command, *CLANG_ONLY],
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
    units: dict[str, dict[str, Flags]] = defaultdict(dict)
    commands = []
    for source, flags in sources().items():
        units[unit_of(source)][source] = flags
        commands.append(
            {"directory": str(root), "file": source, "arguments": ["g++", *flags, "-c", source]}
        )
    Path("compile_commands.json").write_text(json.dumps(commands))
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda unit: passes(root, unit), units.values()))
    print(f"clang-tidy: {results.count(False)} of {len(results)} units have findings")
    return 0 if results and all(results) else 1


sys.exit(main())
