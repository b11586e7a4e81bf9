"""Runs clang-tidy on all that Bazel compiles, and leaves compile_commands.json for editors.

A unit that passed is not checked again until it, a header of its own or the configuration changes.
"""

import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "ranktap/tidy"


def bazel(*words: str) -> str:
    return subprocess.check_output(
        ["bazel", words[0], *os.environ.get("BAZEL_FLAGS", "").split(), *words[1:]], text=True
    )


def units() -> dict[str, list[str]]:
    """Each source file, with the flags of its first compilation."""
    actions = json.loads(
        bazel("aquery", "--noshow_progress", "--output=jsonproto", "mnemonic(CppCompile, //...)")
    )["actions"]
    found: dict[str, list[str]] = {}
    for words in sorted(action["arguments"] for action in actions):
        source = words[words.index("-c") + 1]
        flags = words[1 : words.index("-c")]
        del flags[flags.index("-MD") : flags.index("-MD") + 3]
        if source.endswith(".cc") and not source.startswith("bazel-out"):
            found.setdefault(
                source,
                [
                    flag
                    for flag in flags
                    if flag not in ("-fno-canonical-system-headers", "-Werror")
                ],
            )
    return found


def passes(root: Path, source: str, flags: list[str]) -> bool:
    text = subprocess.check_output(
        ["g++", "-E", "-C", "-P", "-fdirectives-only", *flags, source], cwd=root
    )
    mark = PASSED / hashlib.sha256(text + Path(".clang-tidy").read_bytes()).hexdigest()
    if mark.exists():
        return True
    config = f"--config-file={Path('.clang-tidy').resolve()}"
    result = subprocess.run(
        ["clang-tidy", "--quiet", config, source, "--", *flags, "-Wno-unknown-warning-option"],
        cwd=root,
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode == 0:
        mark.touch()
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    root = Path(bazel("info", "execution_root").strip())
    found = units()
    commands = [
        {"directory": str(root), "file": source, "arguments": ["g++", *flags, "-c", source]}
        for source, flags in found.items()
    ]
    Path("compile_commands.json").write_text(json.dumps(commands))
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda source: passes(root, source, found[source]), found))
    print(f"clang-tidy: {results.count(False)} of {len(results)} units have findings")
    return 0 if results and all(results) else 1


sys.exit(main())
