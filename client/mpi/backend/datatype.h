// Turns a count and an MPI datatype into bytes, for the families (see family.h).

#pragma once

#include <cstdint>

#include "client/mpi/backend/library.h"

namespace ranktap::mpi::RANKTAP_MPI {

// The sizes of the commonest predefined types, which spare a call into MPI. A program's own types
// are never kept, since their handles are reused. A size is learnt when the program has used the
// type: to ask about one that the library was built without, as it may be Fortran's, is fatal.
class CommonTypes {
 public:
  // Before any other use.
  static void Prepare() {
    for (MPI_Datatype type : {MPI_CHAR, MPI_LONG, MPI_LONG_LONG, MPI_UNSIGNED, MPI_FLOAT, MPI_REAL,
                              MPI_INTEGER, MPI_INT, MPI_BYTE, MPI_DOUBLE_PRECISION, MPI_DOUBLE}) {
      EntryFor(type).wanted = type;
    }
  }

  static MPI_Count SizeOf(MPI_Datatype type) {
    const Entry& entry = EntryFor(type);
    if (entry.learnt.load(std::memory_order_acquire) == type) [[likely]]
      return entry.size.load(std::memory_order_relaxed);
    return Ask(type);
  }

 private:
  // Every thread would store the same. The release of `learnt` publishes `size`.
  struct Entry {
    std::atomic<MPI_Datatype> learnt;
    std::atomic<MPI_Count> size;
    alignas(16) MPI_Datatype wanted;
  };

  static Entry& EntryFor(MPI_Datatype type) {
    return entries_[static_cast<uint32_t>(WordOf(type)) * 0x61c88647U >> 26];
  }

  [[gnu::noinline]] static MPI_Count Ask(MPI_Datatype type) {
    MPI_Count size = 0;
    BARE(Type_size_x)(type, &size);
    if (Entry& entry = EntryFor(type); entry.wanted == type) {
      entry.size.store(size, std::memory_order_relaxed);
      entry.learnt.store(type, std::memory_order_release);
    }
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
