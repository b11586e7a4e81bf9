// The one table of the MPI calls that ranktap sees. It gives the exported stubs, the function
// ids and each back end's wrappers.
//
// A row has the C name, the Fortran name, and the family in backend/ that knows the arguments.
// tests/calls_left_out.txt accounts for every other function in mpi.h.
//
// Whoever includes this defines what a row means:
//   MPI3(Name, name, Family)    a function of MPI 3.1
//   MPI4(Name, name, Family)    one that MPI 4.0 added
//   LARGE(Name, name, Family)   the form MPI_Name_c, which counts as the row before it

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)

#define MPI3_C(Name, name, ...) MPI3(Name, name, __VA_ARGS__) LARGE(Name, name, __VA_ARGS__)
#define MPI4_C(Name, name, ...) MPI4(Name, name, __VA_ARGS__) LARGE(Name, name, __VA_ARGS__)

// A collective in its blocking, nonblocking and persistent forms.
#define COLLECTIVE(Name, name, Rule)  FORMS(Name, name, Rule, Collective<Rule>)
// The report names these where it splits their time, as does Waiting in diagnosis.proto.
#define SYNCHRONOUS(Name, name, Rule) FORMS(Name, name, Rule, Synchronous<Collective<Rule>>)
#define FORMS(Name, name, Rule, Blocking)                    \
  MPI3_C(Name,        name,        Blocking)                 \
  MPI3_C(I##name,     i##name,     Nonblocking<Collective<Rule>>) \
  MPI4_C(Name##_init, name##_init, PersistentCollective<Rule>)

// Life
MPI3(Init,                  init,              Init)
MPI3(Init_thread,           init_thread,       Init)
MPI4(Session_init,          session_init,      SessionInit)
MPI3(Pcontrol,              pcontrol,          Pcontrol)
MPI3(Finalize,              finalize,          Finalize)
MPI3(Abort,                 abort,             Abort)

// Sending
MPI3_C(Send,            send,          Send)
MPI3_C(Bsend,           bsend,         Send)
MPI3_C(Rsend,           rsend,         Send)
MPI3_C(Ssend,           ssend,         Send)
MPI3_C(Isend,           isend,         Nonblocking<Send>)
MPI3_C(Ibsend,          ibsend,        Nonblocking<Send>)
MPI3_C(Irsend,          irsend,        Nonblocking<Send>)
MPI3_C(Issend,          issend,        Nonblocking<Send>)
MPI3_C(Send_init,       send_init,     SendInit)
MPI3_C(Bsend_init,      bsend_init,    SendInit)
MPI3_C(Rsend_init,      rsend_init,    SendInit)
MPI3_C(Ssend_init,      ssend_init,    SendInit)
MPI3_C(Buffer_detach,   buffer_detach, Timed)

// Receiving
MPI3_C(Recv,           recv,         WithStatus<Recv>)
MPI3_C(Irecv,          irecv,        Irecv)
MPI3_C(Recv_init,      recv_init,    RecvInit)
MPI3_C(Mrecv,          mrecv,        WithStatus<Mrecv>)
MPI3_C(Imrecv,         imrecv,       Imrecv)
MPI3(Probe,            probe,        Probe)
MPI3(Iprobe,           iprobe,       Iprobe)
MPI3(Mprobe,           mprobe,       Probe)
MPI3(Improbe,          improbe,      Iprobe)

// Exchanging
MPI3_C(Sendrecv,                   sendrecv,                 WithStatus<Sendrecv>)
MPI3_C(Sendrecv_replace,           sendrecv_replace,         WithStatus<SendrecvReplace>)
MPI4_C(Isendrecv,                  isendrecv,                Sendrecv)
MPI4_C(Isendrecv_replace,          isendrecv_replace,        SendrecvReplace)

// Partitions
MPI4(Psend_init,       psend_init,   PsendInit)
MPI4(Precv_init,       precv_init,   PrecvInit)
MPI4(Pready,           pready,       Timed)
MPI4(Pready_range,     pready_range, Timed)
MPI4(Pready_list,      pready_list,  Timed)
MPI4(Parrived,         parrived,     Polled<2>)

// Requests
MPI3(Start,                  start,              Start)
MPI3(Startall,               startall,           Startall)
MPI3(Wait,                   wait,               Wait)
MPI3(Waitall,                waitall,            Waitall)
MPI3(Waitany,                waitany,            Waitany)
MPI3(Waitsome,               waitsome,           Waitsome)
MPI3(Test,                   test,               Test)
MPI3(Testall,                testall,            Testall)
MPI3(Testany,                testany,            Testany)
MPI3(Testsome,               testsome,           Testsome)
MPI3(Request_get_status,     request_get_status, WithStatus<GetStatus>)
MPI3(Cancel,                 cancel,             Timed)
MPI3(Request_free,           request_free,       RequestFree)

// Collectives
MPI3(Barrier,               barrier,           Synchronous<Together<On<0>>>)
MPI3(Ibarrier,              ibarrier,          Nonblocking<Together<On<0>>>)
MPI4(Barrier_init,          barrier_init,      BarrierInit)
COLLECTIVE(Bcast,              bcast,                Bcast)
COLLECTIVE(Gather,             gather,               Gather)
COLLECTIVE(Gatherv,            gatherv,              Gatherv)
COLLECTIVE(Scatter,            scatter,              Scatter)
COLLECTIVE(Scatterv,           scatterv,             Scatterv)
SYNCHRONOUS(Allgather,         allgather,            Allgather)
COLLECTIVE(Allgatherv,         allgatherv,           Allgatherv)
SYNCHRONOUS(Alltoall,          alltoall,             Alltoall)
COLLECTIVE(Alltoallv,          alltoallv,            Alltoallv)
COLLECTIVE(Alltoallw,          alltoallw,            Alltoallv)
COLLECTIVE(Reduce,             reduce,               Reduce)
SYNCHRONOUS(Allreduce,         allreduce,            Allreduce)
COLLECTIVE(Reduce_scatter,     reduce_scatter,       ReduceScatter)
COLLECTIVE(Reduce_scatter_block, reduce_scatter_block, ReduceScatter)
COLLECTIVE(Scan,               scan,                 Allreduce)
COLLECTIVE(Exscan,             exscan,               Exscan)
COLLECTIVE(Neighbor_allgather, neighbor_allgather,   NeighborAllgather)
COLLECTIVE(Neighbor_allgatherv, neighbor_allgatherv,  NeighborAllgatherv)
COLLECTIVE(Neighbor_alltoall,  neighbor_alltoall,    NeighborAlltoall)
COLLECTIVE(Neighbor_alltoallv, neighbor_alltoallv,   NeighborAlltoallv)
COLLECTIVE(Neighbor_alltoallw, neighbor_alltoallw,   NeighborAlltoallv)

// Communicators
MPI3(Comm_dup,                              comm_dup,                          Copies<1>)
MPI3(Comm_dup_with_info,                    comm_dup_with_info,                Copies<2>)
MPI3(Comm_idup,                             comm_idup,                         Nonblocking<Copies<1>>)
MPI4(Comm_idup_with_info,                   comm_idup_with_info,               Nonblocking<Copies<2>>)
MPI3(Comm_create,                           comm_create,                       Makes<2>)
MPI3(Comm_create_group,                     comm_create_group,                 Makes<3, On<0>>)
MPI4(Comm_create_from_group,                comm_create_from_group,            Makes<4, Timed>)
MPI3(Comm_split,                            comm_split,                        Makes<3>)
MPI3(Comm_split_type,                       comm_split_type,                   Makes<4>)
MPI3(Cart_create,                           cart_create,                       Makes<5>)
MPI3(Cart_sub,                              cart_sub,                          Makes<2>)
MPI3(Graph_create,                          graph_create,                      Makes<5>)
MPI3(Dist_graph_create,                     dist_graph_create,                 Makes<8>)
MPI3(Dist_graph_create_adjacent,            dist_graph_create_adjacent,        Makes<9>)
MPI3(Intercomm_create,                      intercomm_create,                  Makes<5>)
MPI4(Intercomm_create_from_groups,          intercomm_create_from_groups,      Makes<7, Timed>)
MPI3(Intercomm_merge,                       intercomm_merge,                   Makes<2>)
MPI3(Comm_spawn,                            comm_spawn,                        Makes<6, On<5>>)
MPI3(Comm_spawn_multiple,                   comm_spawn_multiple,               Makes<7, On<6>>)
MPI3(Comm_accept,                           comm_accept,                       Makes<4, On<3>>)
MPI3(Comm_connect,                          comm_connect,                      Makes<4, On<3>>)
MPI3(Comm_join,                             comm_join,                         Makes<1, Timed>)
MPI3(Comm_set_name,                         comm_set_name,                     SetName)
MPI3(Comm_set_info,                         comm_set_info,                     On<0>)
MPI3(Comm_free,                             comm_free,                         CommFree)
MPI3(Comm_disconnect,                       comm_disconnect,                   CommFree)
MPI3(Publish_name,                          publish_name,                      Timed)
MPI3(Lookup_name,                           lookup_name,                       Timed)
MPI3(Unpublish_name,                        unpublish_name,                    Timed)

// One-sided
MPI3_C(Put,                       put,                     Put)
MPI3_C(Rput,                      rput,                    Put)
MPI3_C(Accumulate,                accumulate,              Put)
MPI3_C(Raccumulate,               raccumulate,             Put)
MPI3_C(Get,                       get,                     Get)
MPI3_C(Rget,                      rget,                    Get)
MPI3_C(Get_accumulate,            get_accumulate,          GetAccumulate)
MPI3_C(Rget_accumulate,           rget_accumulate,         GetAccumulate)
MPI3(Fetch_and_op,                fetch_and_op,            FetchAndOp)
MPI3(Compare_and_swap,            compare_and_swap,        CompareAndSwap)
MPI3_C(Win_create,                win_create,              MakesWindow<4>)
MPI3_C(Win_allocate,              win_allocate,            MakesWindow<3>)
MPI3_C(Win_allocate_shared,       win_allocate_shared,     MakesWindow<3>)
MPI3(Win_create_dynamic,          win_create_dynamic,      MakesWindow<1>)
MPI3(Win_attach,              win_attach,          Timed)
MPI3(Win_detach,              win_detach,          Timed)
MPI3(Win_set_info,            win_set_info,        ByAll<0>)
MPI3(Win_free,                win_free,            WinFree)
MPI3(Win_fence,               win_fence,           ByAll<1>)
MPI3(Win_post,                win_post,            Timed)
MPI3(Win_start,               win_start,           Timed)
MPI3(Win_complete,            win_complete,        Timed)
MPI3(Win_wait,                win_wait,            Timed)
MPI3(Win_test,                win_test,            Polled<1>)
MPI3(Win_lock,                win_lock,            Targets<1>)
MPI3(Win_lock_all,            win_lock_all,        Timed)
MPI3(Win_unlock,              win_unlock,          Targets<0>)
MPI3(Win_unlock_all,          win_unlock_all,      Timed)
MPI3(Win_flush,               win_flush,           Targets<0>)
MPI3(Win_flush_all,           win_flush_all,       Timed)
MPI3(Win_flush_local,         win_flush_local,     Targets<0>)
MPI3(Win_flush_local_all,     win_flush_local_all, Timed)
MPI3(Win_sync,                win_sync,            Timed)

// Files
MPI3(File_open,                    file_open,                FileOpen)
MPI3(File_close,                   file_close,               Closes)
MPI3(File_delete,                  file_delete,              Timed)
MPI3(File_sync,                    file_sync,                ByAll<0>)
MPI3(File_preallocate,             file_preallocate,         ByAll<0>)
MPI3(File_set_size,                file_set_size,            ByAll<0>)
MPI3(File_get_size,                file_get_size,            Timed)
MPI3(File_set_view,                file_set_view,            ByAll<0>)
MPI3(File_set_info,                file_set_info,            ByAll<0>)
MPI3(File_set_atomicity,           file_set_atomicity,       ByAll<0>)
MPI3(File_seek,                    file_seek,                Timed)
MPI3(File_seek_shared,             file_seek_shared,         ByAll<0>)
MPI3(File_get_position_shared,     file_get_position_shared, Timed)
MPI3_C(File_read,                    file_read,                  Read)
MPI3_C(File_read_at,                 file_read_at,               Read)
MPI3_C(File_read_all,                file_read_all,              ByAll<0, Read>)
MPI3_C(File_read_at_all,             file_read_at_all,           ByAll<0, Read>)
MPI3_C(File_read_shared,             file_read_shared,           Read)
MPI3_C(File_read_ordered,            file_read_ordered,          ByAll<0, Read>)
MPI3_C(File_iread,                   file_iread,                 Iread)
MPI3_C(File_iread_at,                file_iread_at,              Iread)
MPI3_C(File_iread_all,               file_iread_all,             IreadAll)
MPI3_C(File_iread_at_all,            file_iread_at_all,          IreadAll)
MPI3_C(File_iread_shared,            file_iread_shared,          Iread)
MPI3_C(File_read_all_begin,          file_read_all_begin,        ByAll<0>)
MPI3_C(File_read_at_all_begin,       file_read_at_all_begin,     ByAll<0>)
MPI3_C(File_read_ordered_begin,      file_read_ordered_begin,    ByAll<0>)
MPI3(File_read_all_end,              file_read_all_end,          ByAll<0, Read>)
MPI3(File_read_at_all_end,           file_read_at_all_end,       ByAll<0, Read>)
MPI3(File_read_ordered_end,          file_read_ordered_end,      ByAll<0, Read>)
MPI3_C(File_write,                    file_write,                  Write)
MPI3_C(File_write_at,                 file_write_at,               Write)
MPI3_C(File_write_all,                file_write_all,              ByAll<0, Write>)
MPI3_C(File_write_at_all,             file_write_at_all,           ByAll<0, Write>)
MPI3_C(File_write_shared,             file_write_shared,           Write)
MPI3_C(File_write_ordered,            file_write_ordered,          ByAll<0, Write>)
MPI3_C(File_iwrite,                   file_iwrite,                 Iwrite)
MPI3_C(File_iwrite_at,                file_iwrite_at,              Iwrite)
MPI3_C(File_iwrite_all,               file_iwrite_all,             IwriteAll)
MPI3_C(File_iwrite_at_all,            file_iwrite_at_all,          IwriteAll)
MPI3_C(File_iwrite_shared,            file_iwrite_shared,          Iwrite)
MPI3_C(File_write_all_begin,          file_write_all_begin,        ByAll<0>)
MPI3_C(File_write_at_all_begin,       file_write_at_all_begin,     ByAll<0>)
MPI3_C(File_write_ordered_begin,      file_write_ordered_begin,    ByAll<0>)
MPI3(File_write_all_end,              file_write_all_end,          ByAll<0, Write>)
MPI3(File_write_at_all_end,           file_write_at_all_end,       ByAll<0, Write>)
MPI3(File_write_ordered_end,          file_write_ordered_end,      ByAll<0, Write>)

#undef FORMS
#undef SYNCHRONOUS
#undef COLLECTIVE
#undef MPI4_C
#undef MPI3_C
#undef LARGE
#undef MPI4
#undef MPI3
// NOLINTEND(bugprone-macro-parentheses)
