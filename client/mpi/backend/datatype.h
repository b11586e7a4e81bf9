// Turns a count and an MPI datatype into bytes, for the families (see family.h).

#pragma once

#include <cstdint>

#include "client/mpi/backend/library.h"

namespace ranktap::mpi::RANKTAP_MPI {

// The sizes of the commonest predefined types, which spare a call into MPI. A program's own types
// are never kept, since their handles are reused.
class CommonTypes {
 public:
  // After MPI_Init, before any other use.
  static void Prepare() {
    for (MPI_Datatype type : {MPI_CHAR, MPI_LONG, MPI_LONG_LONG, MPI_UNSIGNED, MPI_FLOAT, MPI_REAL,
                              MPI_INTEGER, MPI_INT, MPI_BYTE, MPI_DOUBLE_PRECISION, MPI_DOUBLE}) {
      EntryFor(type) = {type, Ask(type)};
    }
  }

  static MPI_Count SizeOf(MPI_Datatype type) {
    const Entry& entry = EntryFor(type);
    if (entry.type == type) [[likely]]
      return entry.size;
    return Ask(type);
  }

 private:
  struct Entry {
    MPI_Datatype type;
    MPI_Count size;
  };

  static Entry& EntryFor(MPI_Datatype type) {
    return entries_[static_cast<uint32_t>(WordOf(type)) * 0x61c88647U >> 26];
  }

  [[gnu::noinline]] static MPI_Count Ask(MPI_Datatype type) {
    MPI_Count size = 0;
    BARE(Type_size_x)(type, &size);
    return size;
  }

  static inline constinit Entry entries_[64] = {};
};

// Ask only after the call has succeeded, and only about arguments that count on this rank: the
// others may be anything.
inline uint64_t Bytes(MPI_Count count, MPI_Datatype type) {
  if (count <= 0) [[unlikely]]
    return 0;
  return count * CommonTypes::SizeOf(type);
}

}  // namespace ranktap::mpi::RANKTAP_MPI
