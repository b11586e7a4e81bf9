// The one table of the MPI calls that ranktap sees. It gives the exported stubs, the function
// ids and each back end's wrappers.
//
// A row has the C name, the Fortran name, and the family in backend/ that knows the arguments.
// Whoever includes this defines what a row means:
//   MPI3(Name, name, Family)    a function of MPI 3.1
//   MPI4(Name, name, Family)    one that MPI 4.0 added
//   LARGE(Name, name, Family)   the form MPI_Name_c, which counts as the row before it

// clang-format off

#define MPI3_C(Name, name, Family) MPI3(Name, name, Family) LARGE(Name, name, Family)
#define MPI4_C(Name, name, Family) MPI4(Name, name, Family) LARGE(Name, name, Family)

// A collective in its blocking, nonblocking and persistent forms.
#define COLLECTIVE(Name, name, Family)                        \
  MPI3_C(Name,        name,        Collective<Family>)        \
  MPI3_C(I##name,     i##name,     Collective<Family>)        \
  MPI4_C(Name##_init, name##_init, PersistentCollective<Family>)

// Life
MPI3(Init,         init,         Init)
MPI3(Init_thread,  init_thread,  Init)
MPI4(Session_init, session_init, SessionInit)
MPI3(Finalize,     finalize,     Finalize)
MPI3(Abort,        abort,        Abort)

// Sending
MPI3_C(Send,       send,       Send)
MPI3_C(Bsend,      bsend,      Send)
MPI3_C(Rsend,      rsend,      Send)
MPI3_C(Ssend,      ssend,      Send)
MPI3_C(Isend,      isend,      Send)
MPI3_C(Ibsend,     ibsend,     Send)
MPI3_C(Irsend,     irsend,     Send)
MPI3_C(Issend,     issend,     Send)
MPI3_C(Send_init,  send_init,  SendInit)
MPI3_C(Bsend_init, bsend_init, SendInit)
MPI3_C(Rsend_init, rsend_init, SendInit)
MPI3_C(Ssend_init, ssend_init, SendInit)

// Receiving
MPI3_C(Recv,             recv,             Recv)
MPI3_C(Irecv,            irecv,            Irecv)
MPI3_C(Recv_init,        recv_init,        RecvInit)
MPI3_C(Sendrecv,         sendrecv,         Sendrecv)
MPI3_C(Sendrecv_replace, sendrecv_replace, SendrecvReplace)
MPI3(Probe,              probe,            On<2>)
MPI3(Iprobe,             iprobe,           On<2>)

// Requests
MPI3(Start,        start,        Start)
MPI3(Startall,     startall,     Startall)
MPI3(Wait,         wait,         Wait)
MPI3(Waitall,      waitall,      Waitall)
MPI3(Waitany,      waitany,      Waitany)
MPI3(Waitsome,     waitsome,     Waitsome)
MPI3(Test,         test,         Test)
MPI3(Testall,      testall,      Testall)
MPI3(Testany,      testany,      Testany)
MPI3(Testsome,     testsome,     Waitsome)
MPI3(Cancel,       cancel,       Timed)
MPI3(Request_free, request_free, RequestFree)

// Collectives
MPI3(Barrier,      barrier,      On<0>)
MPI3(Ibarrier,     ibarrier,     On<0>)
MPI4(Barrier_init, barrier_init, On<0>)
COLLECTIVE(Bcast,                bcast,                Bcast)
COLLECTIVE(Gather,               gather,               Gather)
COLLECTIVE(Gatherv,              gatherv,              Gatherv)
COLLECTIVE(Scatter,              scatter,              Scatter)
COLLECTIVE(Scatterv,             scatterv,             Scatterv)
COLLECTIVE(Allgather,            allgather,            Allgather)
COLLECTIVE(Allgatherv,           allgatherv,           Allgatherv)
COLLECTIVE(Alltoall,             alltoall,             Alltoall)
COLLECTIVE(Alltoallv,            alltoallv,            Alltoallv)
COLLECTIVE(Alltoallw,            alltoallw,            Alltoallv)
COLLECTIVE(Reduce,               reduce,               Reduce)
COLLECTIVE(Allreduce,            allreduce,            Allreduce)
COLLECTIVE(Reduce_scatter,       reduce_scatter,       ReduceScatter)
COLLECTIVE(Reduce_scatter_block, reduce_scatter_block, ReduceScatter)
COLLECTIVE(Scan,                 scan,                 Allreduce)
COLLECTIVE(Exscan,               exscan,               Exscan)

#undef COLLECTIVE
#undef MPI4_C
#undef MPI3_C
#undef LARGE
#undef MPI4
#undef MPI3
