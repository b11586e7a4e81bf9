// The families (see family.h) that wrappers.cc uses for reading and writing files. The bytes come
// from the status, so a read at the end of a file counts only what it got.

#pragma once

#include "client/mpi/backend/family.h"

namespace ranktap::mpi::RANKTAP_MPI {

// ROMIO may leave the status of an empty access as it found it. The count stands before the type
// and the status or request, except at the end of a split collective, which has none.
bool IsEmpty(auto... arguments) {
  if constexpr (sizeof...(arguments) > 3) return Nth<sizeof...(arguments) - 3>(arguments...) == 0;
  return false;
}

template <Awaits kWay>
struct FileData {
  static void Count(Call call, auto... arguments) {
    call.Add(IsEmpty(arguments...) ? Traffic{.is_bulk = true}
                                   : TrafficIn(*Last(arguments...), kWay));
  }
};

template <Awaits kWay>
struct PostedFileData {
  static void Count(Call call, auto... arguments) {
    RememberActive(call, *Last(arguments...), IsEmpty(arguments...) ? Awaits::kNothing : kWay);
  }
};

template <Awaits kWay>
struct PostedByAll : Deferred<ByAll<0>> {
  static void Count(Call call, auto... arguments) {
    Describe(
        call,
        RememberActive(call, *Last(arguments...), IsEmpty(arguments...) ? Awaits::kNothing : kWay),
        arguments...);
  }
};

struct FileOpen : Together<On<0>> {
  static void Count(Call /*call*/, MPI_Comm comm, const char*, int, MPI_Info, MPI_File* file) {
    JoinCopy(WordOf(*file), comm, Function::File_open);
  }
};

using Read = WithStatus<FileData<Awaits::kRead>>;
using Write = WithStatus<FileData<Awaits::kWrite>>;
using Iread = PostedFileData<Awaits::kRead>;
using Iwrite = PostedFileData<Awaits::kWrite>;
using IreadAll = PostedByAll<Awaits::kRead>;
using IwriteAll = PostedByAll<Awaits::kWrite>;

}  // namespace ranktap::mpi::RANKTAP_MPI
