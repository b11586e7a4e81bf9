"""Dependencies point one way. Bazel's visibility misses a header reached through another."""

import graphlib
import os
import re
from collections import defaultdict

from tests.harness.lab import TOP

LIST = re.search(r"(?s)LAYERS = \[(.*?)\]", (TOP / "tools/bazel/layers.bzl").read_text())[1]
LAYERS = re.findall(r'"(.+)"', LIST)


def sources(*endings):
    for top in ("cli", "client", "core", "server", "web/src"):
        for ending in endings:
            yield from (path.relative_to(TOP) for path in (TOP / top).rglob(f"*.{ending}"))


def layer_of(path):
    return next(str(folder) for folder in path.parents if str(folder) in LAYERS)


def test_each_folder_includes_only_those_after_it():
    upwards = []
    for path in sources("h", "cc", "S"):
        for header in re.findall(
            r'#include "((?:cli|client|core|server)/.*)"', (TOP / path).read_text()
        ):
            user, used = layer_of(path), layer_of(type(path)(header))
            crosses = user.startswith("server") and used.startswith("client")
            if crosses or LAYERS.index(used) < LAYERS.index(user):
                upwards.append((str(path), header))
    assert upwards == []


def test_the_page_has_no_cycle_of_files_or_of_folders():
    files, folders = defaultdict(set), defaultdict(set)
    for path in sources("ts", "tsx"):
        user = str(path.with_suffix(""))
        for name in re.findall(r'from "(\..*)"', (TOP / path).read_text()):
            used = os.path.normpath(path.parent / name)
            files[user].add(used)
            folders[user.split("/")[2]] |= {used.split("/")[2]} - {user.split("/")[2]}
    assert len(files) > 40
    for graph in (files, folders):
        graphlib.TopologicalSorter(graph).prepare()
