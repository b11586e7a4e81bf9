// The families (see family.h) that wrappers.cc uses for collectives. They count bytes by one rule:
// a rank sends the bytes of its send buffer and receives those of its receive buffer, as far as the
// standard makes them significant on that rank. A call with MPI_IN_PLACE counts as the same call
// without it.

#pragma once

#include "client/mpi/backend/family.h"

namespace ranktap::mpi::RANKTAP_MPI {

// A rule's Of(arguments...) gives the bytes.
template <class Rule>
struct Collective : Together<Rule> {
  static Traffic Bulk(auto... arguments) {
    Traffic traffic = Rule::Of(arguments...);
    traffic.is_bulk = true;
    return traffic;
  }

  static void Count(Call call, auto... arguments) { call.Add(Bulk(arguments...)); }
};

template <class Rule>
struct PersistentCollective : Rule {
  static void Count(Call call, auto... arguments) {
    RememberPersistent(call, *Last(arguments...), Collective<Rule>::Bulk(arguments...));
  }
};

struct BarrierInit : On<0> {
  static void Count(Call call, MPI_Comm, MPI_Info, MPI_Request* request) {
    RememberPersistent(call, *request, {});
  }
};

// A count or a type may be one for all blocks of a buffer, or an array with one for each.
auto OfBlock(auto all, int /*block*/) { return all; }
template <class T>
T OfBlock(const T* each, int block) {
  return each[block];
}

uint64_t BytesOfBlocks(int blocks, auto counts, auto types) {
  constexpr bool kOneType = std::is_same_v<decltype(types), MPI_Datatype>;
  if constexpr (kOneType && std::is_integral_v<decltype(counts)>) {
    return Bytes(MPI_Count{counts} * blocks, types);
  } else {
    uint64_t sum = 0;  // Of elements if they are of one type, else of bytes.
    for (int block = 0; block < blocks; ++block) {
      sum +=
          kOneType ? OfBlock(counts, block) : Bytes(OfBlock(counts, block), OfBlock(types, block));
    }
    if constexpr (kOneType) return Bytes(static_cast<MPI_Count>(sum), types);
    return sum;
  }
}

// The parts that a rank plays in a rooted collective. Between two groups, the root is no member,
// and the rest of its group is neither.
struct Roles {
  Roles(const Communicator& communicator, int root)
      : is_root(root == (communicator.is_inter ? MPI_ROOT : communicator.rank)),
        is_member(!communicator.is_inter || (root != MPI_ROOT && root != MPI_PROC_NULL)) {}

  bool is_root;
  bool is_member;
};

inline Traffic Reversed(Traffic traffic) {
  std::swap(traffic.sent_bytes, traffic.received_bytes);
  return traffic;
}

struct Bcast : On<4> {
  static Traffic Of(void*, auto count, MPI_Datatype type, int root, MPI_Comm comm, auto...) {
    const Roles roles(Communicator::Of(comm), root);
    if (roles.is_root) return {.sent_bytes = Bytes(count, type)};
    return {.received_bytes = roles.is_member ? Bytes(count, type) : 0};
  }
};

struct Gather : On<7> {
  static Traffic Of(const void* out, auto out_count, MPI_Datatype out_type, const void*,
                    auto in_counts, MPI_Datatype in_type, int root, MPI_Comm comm, auto...) {
    const Communicator& communicator = Communicator::Of(comm);
    const Roles roles(communicator, root);
    Traffic traffic;
    if (roles.is_member) {
      traffic.sent_bytes = out == MPI_IN_PLACE ? Bytes(OfBlock(in_counts, root), in_type)
                                               : Bytes(out_count, out_type);
    }
    if (roles.is_root)
      traffic.received_bytes = BytesOfBlocks(communicator.peers, in_counts, in_type);
    return traffic;
  }
};

struct Gatherv : On<8> {
  static Traffic Of(const void* out, auto out_count, MPI_Datatype out_type, void* in,
                    auto in_counts, auto /*places*/, auto... rest) {
    return Gather::Of(out, out_count, out_type, in, in_counts, rest...);
  }
};

struct Scatter : On<7> {
  static Traffic Of(const void* out, auto out_counts, MPI_Datatype out_type, void* in,
                    auto in_count, MPI_Datatype in_type, auto... rest) {
    return Reversed(Gather::Of(in, in_count, in_type, out, out_counts, out_type, rest...));
  }
};

struct Scatterv : On<8> {
  static Traffic Of(const void* out, auto out_counts, auto /*places*/, auto... rest) {
    return Scatter::Of(out, out_counts, rest...);
  }
};

struct Allgather : On<6> {
  static Traffic Of(const void* out, auto out_count, MPI_Datatype out_type, void*, auto in_counts,
                    MPI_Datatype in_type, MPI_Comm comm, auto...) {
    const Communicator& communicator = Communicator::Of(comm);
    return {out == MPI_IN_PLACE ? Bytes(OfBlock(in_counts, communicator.rank), in_type)
                                : Bytes(out_count, out_type),
            BytesOfBlocks(communicator.peers, in_counts, in_type)};
  }
};

struct Allgatherv : On<7> {
  static Traffic Of(const void* out, auto out_count, MPI_Datatype out_type, void* in,
                    auto in_counts, auto /*places*/, auto... rest) {
    return Allgather::Of(out, out_count, out_type, in, in_counts, rest...);
  }
};

struct Alltoall : On<6> {
  static Traffic Of(const void* out, auto out_counts, auto out_types, void*, auto in_counts,
                    auto in_types, MPI_Comm comm, auto...) {
    const int peers = Communicator::Of(comm).peers;
    const uint64_t received = BytesOfBlocks(peers, in_counts, in_types);
    return {out == MPI_IN_PLACE ? received : BytesOfBlocks(peers, out_counts, out_types), received};
  }
};

struct Alltoallv : On<8> {
  static Traffic Of(const void* out, auto out_counts, auto /*places*/, auto out_types, void* in,
                    auto in_counts, auto /*places*/, auto... rest) {
    return Alltoall::Of(out, out_counts, out_types, in, in_counts, rest...);
  }
};

struct Reduce : On<6> {
  static Traffic Of(const void*, void*, auto count, MPI_Datatype type, MPI_Op, int root,
                    MPI_Comm comm, auto...) {
    const Roles roles(Communicator::Of(comm), root);
    const uint64_t bytes = roles.is_root || roles.is_member ? Bytes(count, type) : 0;
    return {roles.is_member ? bytes : 0, roles.is_root ? bytes : 0};
  }
};

struct Allreduce : On<5> {
  static Traffic Of(const void*, void*, auto count, MPI_Datatype type, MPI_Op, MPI_Comm, auto...) {
    const uint64_t bytes = Bytes(count, type);
    return {bytes, bytes};
  }
};

struct Exscan : On<5> {
  static Traffic Of(const void*, void*, auto count, MPI_Datatype type, MPI_Op, MPI_Comm comm,
                    auto...) {
    const uint64_t bytes = Bytes(count, type);
    return {bytes, Communicator::Of(comm).rank == 0 ? 0 : bytes};
  }
};

struct ReduceScatter : On<5> {
  static Traffic Of(const void*, void*, auto counts, MPI_Datatype type, MPI_Op, MPI_Comm comm,
                    auto...) {
    const Communicator& communicator = Communicator::Of(comm);
    return {BytesOfBlocks(communicator.size, counts, type),
            Bytes(OfBlock(counts, communicator.rank), type)};
  }
};

}  // namespace ranktap::mpi::RANKTAP_MPI
