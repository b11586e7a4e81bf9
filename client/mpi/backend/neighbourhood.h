// The families (see family.h) that wrappers.cc uses for collectives among the neighbours of a
// topology. They count bytes by the rule in collectives.h. The block of a neighbour beyond a grid's
// edge is not significant.

#pragma once

#include <bit>

#include "client/mpi/backend/collectives.h"

namespace ranktap::mpi::RANKTAP_MPI {

uint64_t BytesOfNeighbours(const Neighbours& neighbours, int blocks, auto counts, auto types) {
  uint64_t bytes = 0;
  for (int block = 0; block < blocks; ++block) {
    if (neighbours.Exists(block)) bytes += Bytes(OfBlock(counts, block), OfBlock(types, block));
  }
  return bytes;
}

struct NeighborAlltoall : On<6> {
  static Traffic Of(const void*, auto out_counts, auto out_types, void*, auto in_counts,
                    auto in_types, MPI_Comm comm, auto...) {
    const Neighbours& neighbours = Communicator::Of(comm).neighbours;
    return {BytesOfNeighbours(neighbours, neighbours.destinations, out_counts, out_types),
            BytesOfNeighbours(neighbours, neighbours.sources, in_counts, in_types)};
  }
};

struct NeighborAlltoallv : On<8> {
  static Traffic Of(const void* out, auto out_counts, auto /*places*/, auto out_types, void* in,
                    auto in_counts, auto /*places*/, auto... rest) {
    return NeighborAlltoall::Of(out, out_counts, out_types, in, in_counts, rest...);
  }
};

struct NeighborAllgather : On<6> {
  static Traffic Of(const void*, auto out_count, MPI_Datatype out_type, void*, auto in_counts,
                    MPI_Datatype in_type, MPI_Comm comm, auto...) {
    const Neighbours& neighbours = Communicator::Of(comm).neighbours;
    const bool sends = neighbours.destinations > std::popcount(neighbours.missing);
    return {sends ? Bytes(out_count, out_type) : 0,
            BytesOfNeighbours(neighbours, neighbours.sources, in_counts, in_type)};
  }
};

struct NeighborAllgatherv : On<7> {
  static Traffic Of(const void* out, auto out_count, MPI_Datatype out_type, void* in,
                    auto in_counts, auto /*places*/, auto... rest) {
    return NeighborAllgather::Of(out, out_count, out_type, in, in_counts, rest...);
  }
};

}  // namespace ranktap::mpi::RANKTAP_MPI
