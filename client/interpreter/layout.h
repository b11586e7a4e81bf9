// Where CPython keeps what we read of it, for each version that we know. Ranks and agents both
// read through frames.h. tests/test_python.py holds each version to the real one.
//
//   _PyRuntime -> interpreter -> thread state -> thread state -> ...
//                                  | (through a C frame, in 3.11 and 3.12)
//                                  v
//                                frame -> its caller's -> ...
//                                  | code, and the instruction that it is at
//                                  v
//                                code object: file, name, first line, table of lines

#pragma once

#include <cstdint>

namespace ranktap::interpreter {

// Offsets in bytes, on a 64-bit processor. Zero is for a field that the version lacks, unless the
// field is the first.
struct Layout {
  // Null for a version that we do not know.
  static const Layout* Of(int minor_version);

  int minor = 0;  // Of Python 3.

  struct {
    int first_interpreter;
    int first_thread;  // In an interpreter.
    // From 3.13, the runtime begins with a table of offsets. These are places in that.
    int table_of_first_thread;
    int table_of_frame;
  } runtime;

  struct {
    int frame;
    int in_c_frame;  // If `frame` leads to a C frame, where that has the frame; else -1.
    int pthread;
  } thread;

  struct {
    int caller;
    int code;
    int instruction;  // Before 3.11 a number, and from then on an address.
    int flag;         // In 3.11, whether C called it. Later, its owner.
  } frame;

  struct {
    int file;  // The name comes next.
    int first_line;
    int lines;
    int instructions;
    int version;
    int flags;
  } code;

  struct {
    int ascii;
    int other;
  } text;
};

inline constexpr Layout kLayouts[] = {
    {9, {32, 8, 0, 0}, {24, -1, 176}, {24, 32, 104, 0}, {104, 40, 120, 0, 0, 36}, {48, 72}},
    {10, {32, 8, 0, 0}, {24, -1, 176}, {24, 32, 96, 0}, {104, 40, 120, 0, 0, 36}, {48, 72}},
    {11, {40, 16, 0, 0}, {56, 8, 152}, {48, 32, 56, 68}, {112, 72, 136, 184, 0, 48}, {48, 72}},
    {12, {40, 72, 0, 0}, {56, 0, 136}, {8, 0, 56, 70}, {112, 68, 136, 192, 92, 48}, {40, 56}},
    {13, {0, 0, 72, 184}, {72, -1, 152}, {8, 0, 56, 70}, {112, 68, 136, 200, 92, 48}, {40, 56}},
    {14, {0, 0, 72, 208}, {72, -1, 152}, {8, 0, 56, 74}, {112, 68, 136, 208, 92, 48}, {40, 56}},
};

inline const Layout* Layout::Of(int minor_version) {
  for (const Layout& layout : kLayouts) {
    if (layout.minor == minor_version) return &layout;
  }
  return nullptr;
}

// Alike in all of them.
inline constexpr int kTypeOfObject = 8;
inline constexpr int kSizeOfObject = 16;
inline constexpr int kStateOfText = 32;
inline constexpr int kContentOfBytes = 32;
inline constexpr int kNextThread = 8;
inline constexpr int kTableOfFreeThreading = 16;
inline constexpr int kTableOfFirstInterpreter = 40;
inline constexpr int kFirstOwnerThatIsC = 3;

// A frame, before it has been given a name.
struct RawFrame {
  bool operator==(const RawFrame&) const = default;

  uint64_t code = 0;
  int32_t offset = 0;  // Of its instruction, in bytes. Negative before the first.
  bool is_called_by_c = false;
};

}  // namespace ranktap::interpreter
