"""What programs may rely on, as lines. After adding to it: python3 -m tests.harness.surface"""

import re
import subprocess
import tempfile

from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorSet

from tests.harness.lab import PREFIX, TOP

PINS = TOP / "tests/samples"


def symbols():
    library = PREFIX / "lib/libranktap.so"
    return subprocess.check_output(["nm", "-D", "--defined-only", "-j", library], text=True).split()


def enums_in(scope, enums):
    for enum in enums:
        for value in enum.value:
            yield f"{scope}.{enum.name} {value.name} = {value.number}"


def messages_in(scope, messages):
    for message in messages:
        name = f"{scope}.{message.name}"
        for field in message.field:
            kind = field.type_name or FieldDescriptorProto.Type.Name(field.type)[5:].lower()
            repeated = "[]" if field.label == field.LABEL_REPEATED else ""
            yield f"{name} {kind}{repeated} {field.name} = {field.number}"
        yield from enums_in(name, message.enum_type)
        yield from messages_in(name, message.nested_type)


def descriptors():
    sources = sorted((TOP / "proto/ranktap/v1").glob("*.proto"))
    with tempfile.NamedTemporaryFile() as out:
        subprocess.run(["protoc", f"-I{TOP}/proto", f"-o{out.name}", *sources], check=True)
        files = FileDescriptorSet.FromString(out.read()).file
    for file in files:
        yield from messages_in(file.package, file.message_type)
        yield from enums_in(file.package, file.enum_type)
        for service in file.service:
            for call in service.method:
                takes = "stream " * call.client_streaming + call.input_type
                gives = "stream " * call.server_streaming + call.output_type
                yield f"{file.package}.{service.name} {call.name}({takes}) {gives}"


def flags():
    for section in (TOP / "docs/commands.md").read_text().split("## `ranktap ")[1:]:
        for flag, variable in re.findall(r"(?m)^\| `(?:-\w, )?(--[\w-]+).*?` \| `?(\w*)", section):
            yield f"{section.split()[0]} {flag} {variable}".strip()


SURFACES = {"symbols": symbols, "descriptors": descriptors, "flags": flags}


def pinned(name):
    return set((PINS / f"{name}.txt").read_text().splitlines())


if __name__ == "__main__":
    for name, lines in SURFACES.items():
        (PINS / f"{name}.txt").touch()
        kept = sorted(pinned(name) | set(lines()))
        (PINS / f"{name}.txt").write_text("\n".join(kept) + "\n")
