// The C signatures of the MPI functions that a back end wraps or calls, as the MPI standard gives
// them. Only library.h includes it, after the ABI's types.

#pragma once

#include <cstdint>
#include <type_traits>

namespace ranktap::mpi::RANKTAP_MPI {

using MPI_Aint = int64_t;
using MPI_Count = int64_t;
using MPI_Offset = int64_t;

template <class... More, class... Arguments>
auto Extend(int (*)(Arguments...)) -> int (*)(Arguments..., More...);

// That signature, with more arguments at its end.
template <class Signature, class... More>
using With = std::remove_pointer_t<decltype(Extend<More...>(static_cast<Signature*>(nullptr)))>;

// The large-count form of a function differs only in these two types.
template <class Count, class Displacement>
struct Signatures {
  using In = const void*;
  using Out = void*;
  using Text = const char*;
  using Ints = const int*;
  using Counts = const Count*;
  using Places = const Displacement*;
  using Comm = MPI_Comm;
  using File = MPI_File;
  using Group = MPI_Group;
  using Info = MPI_Info;
  using Request = MPI_Request;
  using Status = MPI_Status;
  using Type = MPI_Datatype;
  using Types = const MPI_Datatype*;
  using Win = MPI_Win;

  // Life
  using Init = int(int*, char***);
  using Init_thread = With<Init, int, int*>;
  using Session_init = int(Info, MPI_Errhandler, MPI_Session*);
  using Session_finalize = int(MPI_Session*);
  using Pcontrol = int(int);  // Its further arguments mean nothing to MPI.
  using Finalize = int();
  using Abort = int(Comm, int);

  // Sending
  using Send = int(In, Count, Type, int, int, Comm);
  using Bsend = Send;
  using Rsend = Send;
  using Ssend = Send;
  using Isend = With<Send, Request*>;
  using Ibsend = Isend;
  using Irsend = Isend;
  using Issend = Isend;
  using Send_init = Isend;
  using Bsend_init = Isend;
  using Rsend_init = Isend;
  using Ssend_init = Isend;

  // Waiting for buffered sends to leave
  using Buffer_detach = int(Out, Count*);
  using Comm_detach_buffer = int(Comm, Out, Count*);
  using Session_detach_buffer = int(MPI_Session, Out, Count*);
  using Buffer_flush = int();
  using Comm_flush_buffer = int(Comm);
  using Session_flush_buffer = int(MPI_Session);
  using Buffer_iflush = int(Request*);
  using Comm_iflush_buffer = int(Comm, Request*);
  using Session_iflush_buffer = int(MPI_Session, Request*);

  // Receiving
  using Recv = int(Out, Count, Type, int, int, Comm, Status*);
  using Irecv = int(Out, Count, Type, int, int, Comm, Request*);
  using Recv_init = Irecv;
  using Mrecv = int(Out, Count, Type, MPI_Message*, Status*);
  using Imrecv = int(Out, Count, Type, MPI_Message*, Request*);
  using Probe = int(int, int, Comm, Status*);
  using Iprobe = int(int, int, Comm, int*, Status*);
  using Mprobe = int(int, int, Comm, MPI_Message*, Status*);
  using Improbe = int(int, int, Comm, int*, MPI_Message*, Status*);

  // Exchanging
  using Exchange = int(In, Count, Type, int, int, Out, Count, Type, int, int, Comm);
  using Replace = int(Out, Count, Type, int, int, int, int, Comm);
  using Sendrecv = With<Exchange, Status*>;
  using Sendrecv_replace = With<Replace, Status*>;
  using Isendrecv = With<Exchange, Request*>;
  using Isendrecv_replace = With<Replace, Request*>;

  // Partitions
  using Psend_init = int(In, int, MPI_Count, Type, int, int, Comm, Info, Request*);
  using Precv_init = int(Out, int, MPI_Count, Type, int, int, Comm, Info, Request*);
  using Pready = int(int, Request);
  using Pready_range = int(int, int, Request);
  using Pready_list = int(int, Ints, Request);
  using Parrived = int(Request, int, int*);

  // Requests
  using Start = int(Request*);
  using Startall = int(int, Request*);
  using Wait = int(Request*, Status*);
  using Waitall = int(int, Request*, Status*);
  using Waitany = int(int, Request*, int*, Status*);
  using Waitsome = int(int, Request*, int*, int*, Status*);
  using Test = int(Request*, int*, Status*);
  using Testall = int(int, Request*, int*, Status*);
  using Testany = int(int, Request*, int*, int*, Status*);
  using Testsome = Waitsome;
  using Request_get_status = int(Request, int*, Status*);
  using Request_get_status_all = Testall;
  using Request_get_status_any = Testany;
  using Request_get_status_some = Testsome;
  using Cancel = int(Request*);
  using Request_free = int(Request*);

  // Collectives, each in its blocking, nonblocking and persistent forms
  // NOLINTBEGIN(bugprone-macro-parentheses)
#define COLLECTIVE(Name, name, ...)     \
  using Name = int(__VA_ARGS__, Comm);  \
  using I##name = With<Name, Request*>; \
  using Name##_init = With<Name, Info, Request*>
  // NOLINTEND(bugprone-macro-parentheses)
  using Barrier = int(Comm);
  using Ibarrier = int(Comm, Request*);
  using Barrier_init = int(Comm, Info, Request*);
  COLLECTIVE(Bcast, bcast, Out, Count, Type, int);
  COLLECTIVE(Gather, gather, In, Count, Type, Out, Count, Type, int);
  COLLECTIVE(Gatherv, gatherv, In, Count, Type, Out, Counts, Places, Type, int);
  COLLECTIVE(Scatter, scatter, In, Count, Type, Out, Count, Type, int);
  COLLECTIVE(Scatterv, scatterv, In, Counts, Places, Type, Out, Count, Type, int);
  COLLECTIVE(Allgather, allgather, In, Count, Type, Out, Count, Type);
  COLLECTIVE(Allgatherv, allgatherv, In, Count, Type, Out, Counts, Places, Type);
  COLLECTIVE(Alltoall, alltoall, In, Count, Type, Out, Count, Type);
  COLLECTIVE(Alltoallv, alltoallv, In, Counts, Places, Type, Out, Counts, Places, Type);
  COLLECTIVE(Alltoallw, alltoallw, In, Counts, Places, Types, Out, Counts, Places, Types);
  COLLECTIVE(Reduce, reduce, In, Out, Count, Type, MPI_Op, int);
  COLLECTIVE(Allreduce, allreduce, In, Out, Count, Type, MPI_Op);
  COLLECTIVE(Reduce_scatter, reduce_scatter, In, Out, Counts, Type, MPI_Op);
  COLLECTIVE(Reduce_scatter_block, reduce_scatter_block, In, Out, Count, Type, MPI_Op);
  COLLECTIVE(Scan, scan, In, Out, Count, Type, MPI_Op);
  COLLECTIVE(Exscan, exscan, In, Out, Count, Type, MPI_Op);
  COLLECTIVE(Neighbor_allgather, neighbor_allgather, In, Count, Type, Out, Count, Type);
  COLLECTIVE(Neighbor_allgatherv, neighbor_allgatherv, In, Count, Type, Out, Counts, Places, Type);
  COLLECTIVE(Neighbor_alltoall, neighbor_alltoall, In, Count, Type, Out, Count, Type);
  COLLECTIVE(Neighbor_alltoallv, neighbor_alltoallv, In, Counts, Places, Type, Out, Counts, Places,
             Type);
  COLLECTIVE(Neighbor_alltoallw, neighbor_alltoallw, In, Counts, const MPI_Aint*, Types, Out,
             Counts, const MPI_Aint*, Types);
#undef COLLECTIVE

  // Communicators
  using Comm_dup = int(Comm, Comm*);
  using Comm_dup_with_info = int(Comm, Info, Comm*);
  using Comm_idup = With<Comm_dup, Request*>;
  using Comm_idup_with_info = With<Comm_dup_with_info, Request*>;
  using Comm_create = int(Comm, Group, Comm*);
  using Comm_create_group = int(Comm, Group, int, Comm*);
  using Comm_create_from_group = int(Group, Text, Info, MPI_Errhandler, Comm*);
  using Comm_split = int(Comm, int, int, Comm*);
  using Comm_split_type = int(Comm, int, int, Info, Comm*);
  using Cart_create = int(Comm, int, Ints, Ints, int, Comm*);
  using Cart_sub = int(Comm, Ints, Comm*);
  using Graph_create = int(Comm, int, Ints, Ints, int, Comm*);
  using Dist_graph_create = int(Comm, int, Ints, Ints, Ints, Ints, Info, int, Comm*);
  using Dist_graph_create_adjacent = int(Comm, int, Ints, Ints, int, Ints, Ints, Info, int, Comm*);
  using Intercomm_create = int(Comm, int, Comm, int, int, Comm*);
  using Intercomm_create_from_groups = int(Group, int, Group, int, Text, Info, MPI_Errhandler,
                                           Comm*);
  using Intercomm_merge = int(Comm, int, Comm*);
  using Comm_spawn = int(Text, char**, int, Info, int, Comm, Comm*, int*);
  using Comm_spawn_multiple = int(int, char**, char***, Ints, const Info*, int, Comm, Comm*, int*);
  using Comm_accept = int(Text, Info, int, Comm, Comm*);
  using Comm_connect = Comm_accept;
  using Comm_join = int(int, Comm*);
  using Comm_set_name = int(Comm, Text);
  using Comm_set_info = int(Comm, Info);
  using Comm_free = int(Comm*);
  using Comm_disconnect = int(Comm*);
  using Publish_name = int(Text, Info, Text);
  using Lookup_name = int(Text, Info, char*);
  using Unpublish_name = Publish_name;

  // One-sided
  using Put = int(In, Count, Type, int, MPI_Aint, Count, Type, Win);
  using Accumulate = int(In, Count, Type, int, MPI_Aint, Count, Type, MPI_Op, Win);
  using Get = int(Out, Count, Type, int, MPI_Aint, Count, Type, Win);
  using Get_accumulate = int(In, Count, Type, Out, Count, Type, int, MPI_Aint, Count, Type, MPI_Op,
                             Win);
  using Rput = With<Put, Request*>;
  using Raccumulate = With<Accumulate, Request*>;
  using Rget = With<Get, Request*>;
  using Rget_accumulate = With<Get_accumulate, Request*>;
  using Fetch_and_op = int(In, Out, Type, int, MPI_Aint, MPI_Op, Win);
  using Compare_and_swap = int(In, In, Out, Type, int, MPI_Aint, Win);
  using Win_create = int(Out, MPI_Aint, Displacement, Info, Comm, Win*);
  using Win_allocate = int(MPI_Aint, Displacement, Info, Comm, Out, Win*);
  using Win_allocate_shared = Win_allocate;
  using Win_create_dynamic = int(Info, Comm, Win*);
  using Win_attach = int(Win, Out, MPI_Aint);
  using Win_detach = int(Win, In);
  using Win_set_info = int(Win, Info);
  using Win_free = int(Win*);
  using Win_fence = int(int, Win);
  using Win_post = int(Group, int, Win);
  using Win_start = Win_post;
  using Win_complete = int(Win);
  using Win_wait = int(Win);
  using Win_test = int(Win, int*);
  using Win_lock = int(int, int, int, Win);
  using Win_lock_all = int(int, Win);
  using Win_unlock = int(int, Win);
  using Win_unlock_all = int(Win);
  using Win_flush = int(int, Win);
  using Win_flush_all = int(Win);
  using Win_flush_local = int(int, Win);
  using Win_flush_local_all = int(Win);
  using Win_sync = int(Win);

  // Files
  using File_open = int(Comm, Text, int, Info, File*);
  using File_close = int(File*);
  using File_delete = int(Text, Info);
  using File_sync = int(File);
  using File_preallocate = int(File, MPI_Offset);
  using File_set_size = int(File, MPI_Offset);
  using File_get_size = int(File, MPI_Offset*);
  using File_set_view = int(File, MPI_Offset, Type, Type, Text, Info);
  using File_set_info = int(File, Info);
  using File_set_atomicity = int(File, int);
  using File_seek = int(File, MPI_Offset, int);
  using File_seek_shared = File_seek;
  using File_get_position_shared = int(File, MPI_Offset*);

  // NOLINTBEGIN(bugprone-macro-parentheses)
#define ACCESSES(verb, Buffer)                                                   \
  using File_##verb##_all_begin = int(File, Buffer, Count, Type);                \
  using File_##verb##_at_all_begin = int(File, MPI_Offset, Buffer, Count, Type); \
  using File_##verb##_ordered_begin = File_##verb##_all_begin;                   \
  using File_##verb##_all_end = int(File, Buffer, Status*);                      \
  using File_##verb##_at_all_end = File_##verb##_all_end;                        \
  using File_##verb##_ordered_end = File_##verb##_all_end;                       \
  using File_##verb = With<File_##verb##_all_begin, Status*>;                    \
  using File_##verb##_all = File_##verb;                                         \
  using File_##verb##_shared = File_##verb;                                      \
  using File_##verb##_ordered = File_##verb;                                     \
  using File_##verb##_at = With<File_##verb##_at_all_begin, Status*>;            \
  using File_##verb##_at_all = File_##verb##_at;                                 \
  using File_i##verb = With<File_##verb##_all_begin, Request*>;                  \
  using File_i##verb##_all = File_i##verb;                                       \
  using File_i##verb##_shared = File_i##verb;                                    \
  using File_i##verb##_at = With<File_##verb##_at_all_begin, Request*>;          \
  using File_i##verb##_at_all = File_i##verb##_at
  // NOLINTEND(bugprone-macro-parentheses)
  ACCESSES(read, Out);
  ACCESSES(write, In);
#undef ACCESSES

  // Not wrapped, but called by us
  using Copier = int(Comm, int, void*, void*, void*, int*);
  using Deleter = int(Comm, int, void*, void*);
  using Cart_shift = int(Comm, int, int, int*, int*);
  using Cartdim_get = int(Comm, int*);
  using Comm_create_keyval = int(Copier*, Deleter*, int*, void*);
  using Comm_free_keyval = int(int*);
  using Comm_get_attr = int(Comm, int, Out, int*);
  using Comm_get_name = int(Comm, char*, int*);
  using Comm_get_parent = int(Comm*);
  using Comm_group = int(Comm, Group*);
  using Comm_rank = int(Comm, int*);
  using Comm_remote_group = int(Comm, Group*);
  using Comm_remote_size = int(Comm, int*);
  using Comm_set_attr = int(Comm, int, void*);
  using Comm_set_errhandler = int(Comm, MPI_Errhandler);
  using Comm_size = int(Comm, int*);
  using Comm_test_inter = int(Comm, int*);
  using Dist_graph_neighbors_count = int(Comm, int*, int*, int*);
  using Error_class = int(int, int*);
  using Finalized = int(int*);
  using Get_library_version = int(char*, int*);
  using Graph_neighbors_count = int(Comm, int, int*);
  using Group_compare = int(Group, Group, int*);
  using Group_free = int(Group*);
  using Group_from_session_pset = int(MPI_Session, Text, Group*);
  using Group_rank = int(Group, int*);
  using Group_size = int(Group, int*);
  using Group_translate_ranks = int(Group, int, Ints, Group, int*);
  using Initialized = int(int*);
  using Query_thread = int(int*);
  using Topo_test = int(Comm, int*);
  using Type_size_x = int(Type, MPI_Count*);
  using Win_get_group = int(Win, Group*);
};

using Plain = Signatures<int, int>;
using Large = Signatures<MPI_Count, MPI_Aint>;

}  // namespace ranktap::mpi::RANKTAP_MPI
