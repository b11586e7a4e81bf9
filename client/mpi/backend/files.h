// Reading and writing files. The bytes are the status's, so a read at the end of a file is short.

#pragma once

#include "client/mpi/backend/family.h"

namespace ranktap::mpi::RANKTAP_MPI {

template <Awaits kWay>
struct FileData {
  static void Count(Call& call, auto... arguments) {
    call.Add(TrafficIn(*Last(arguments...), kWay));
  }
};

template <Awaits kWay>
struct PostedFileData {
  static void Count(Call& call, auto... arguments) {
    RememberActive(call, *Last(arguments...), kWay);
  }
};

using Read = WithStatus<FileData<Awaits::kRead>>;
using Write = WithStatus<FileData<Awaits::kWrite>>;
using Iread = PostedFileData<Awaits::kRead>;
using Iwrite = PostedFileData<Awaits::kWrite>;

}  // namespace ranktap::mpi::RANKTAP_MPI
