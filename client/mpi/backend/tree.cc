#include "client/mpi/backend/tree.h"

#include <unistd.h>

#include <mutex>

#include "client/record/agent_link.h"
#include "client/record/pages.h"
#include "client/record/process.h"

namespace ranktap::mpi::RANKTAP_MPI {
namespace {

using segment::kFanIn;
using segment::Mailbox;

// One mailbox's message, while MPI has it.
struct Transfer {
  // True once, when it has ended.
  bool JustEnded() {
    int done = 0;
    if (active && BARE(Test)(&request, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS) done = 1;
    if (done != 0) active = false;
    return done != 0;
  }

  bool active = false;
  MPI_Request request{};
  int size = 0;
};

class Leader {
 public:
  void Start(MPI_Comm leaders, int position, segment::Mail& mail) {
    leaders_ = leaders;
    position_ = position;
    mail_ = &mail;
  }

  // One synchronous send at a time, so that nothing piles up at a parent that is stopped.
  void Send() {
    if (sending_.JustEnded()) mail_->up.size.store(0, std::memory_order_release);
    const uint32_t size = mail_->up.size.load(std::memory_order_acquire);
    if (sending_.active || size == 0 || size > Mailbox::kCapacity || position_ == 0) return;
    sending_.active =
        BARE(Issend)(mail_->up.bytes, static_cast<int>(size), MPI_BYTE, (position_ - 1) / kFanIn, 0,
                     leaders_, &sending_.request) == MPI_SUCCESS;
  }

  void Receive() {
    bool more = true;
    for (int i = 0; i < kFanIn; ++i) {
      Transfer& transfer = receiving_[i];
      Mailbox& mailbox = mail_->arrived[i];
      if (more && !transfer.active && mailbox.size.load(std::memory_order_acquire) == 0)
        more = Accept(mailbox, transfer);
      if (transfer.JustEnded()) mailbox.size.store(transfer.size, std::memory_order_release);
    }
  }

  // Ends every request. A leader joins the barrier once its own send has been matched, and takes in
  // others' until all have joined; by then nothing is on its way.
  void Finish() {
    Transfer barrier;
    Transfer discarding;
    for (bool joined = false; !barrier.JustEnded(); usleep(50)) {
      sending_.JustEnded();
      if (!joined && !sending_.active) {
        if (BARE(Ibarrier)(leaders_, &barrier.request) != MPI_SUCCESS) break;
        joined = barrier.active = true;
      }
      if (Accept(mail_->discarded, discarding)) BARE(Wait)(&discarding.request, MPI_STATUS_IGNORE);
    }
    for (Transfer& transfer : receiving_) {
      if (transfer.active) BARE(Wait)(&transfer.request, MPI_STATUS_IGNORE);
    }
    BARE(Comm_free)(&leaders_);
    mail_ = nullptr;
  }

  bool is_started() const { return mail_ != nullptr; }

 private:
  // Starts to receive a message that has come, if one has.
  bool Accept(Mailbox& mailbox, Transfer& transfer) const {
    int found = 0;
    MPI_Message message{};
    MPI_Status status;
    if (BARE(Improbe)(MPI_ANY_SOURCE, 0, leaders_, &found, &message, &status) != MPI_SUCCESS ||
        found == 0)
      return false;
    transfer.size = static_cast<int>(BytesIn(status));
    return transfer.active = BARE(Imrecv)(mailbox.bytes, Mailbox::kCapacity, MPI_BYTE, &message,
                                          &transfer.request) == MPI_SUCCESS;
  }

  MPI_Comm leaders_{};
  int position_ = 0;
  segment::Mail* mail_ = nullptr;
  Transfer sending_;
  Transfer receiving_[kFanIn];
};

constinit std::mutex leading;
constinit Leader leader;

// MPI_Finalize deletes MPI_COMM_SELF's attributes first, and the newest first; so the program's own
// last messages come before ours.
void FinishAtFinalize() {
  const auto finish = [](MPI_Comm, int, void*, void*) {
    const record::ErrnoKeeper keeper;
    const std::lock_guard lock(leading);
    leader.Finish();
    return MPI_SUCCESS;
  };
  int key = 0;
  BARE(Comm_create_keyval)(NeverCopy, finish, &key, nullptr);
  BARE(Comm_set_attr)(MPI_COMM_SELF, key, nullptr);
  BARE(Comm_free_keyval)(&key);
}

// The first willing rank of each node, or MPI_COMM_NULL. If two nodes' names hash alike, one of
// them has no leader and goes straight.
MPI_Comm LeadersIn(MPI_Comm comm, bool willing) {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm leaders = MPI_COMM_NULL;
  int rank_on_node = -1;
  BARE(Comm_split)
  (comm, willing ? static_cast<int>(record::NodeKey() >> 34) : MPI_UNDEFINED, 0, &node);
  if (node != MPI_COMM_NULL) {
    BARE(Comm_rank)(node, &rank_on_node);
    BARE(Comm_free)(&node);
  }
  BARE(Comm_split)(comm, rank_on_node == 0 ? 0 : MPI_UNDEFINED, 0, &leaders);
  return leaders;
}

}  // namespace

bool PlantTree(MPI_Comm comm) {
  if (!IsIntracommunicator(comm)) return false;
  const record::ErrnoKeeper keeper;
  static constinit std::atomic<bool> is_in_a_tree;
  const bool willing =
      record::HasAgent() && !record::ReduceIs("node") && !is_in_a_tree.exchange(true);
  MPI_Comm leaders = LeadersIn(comm, willing);
  if (leaders == MPI_COMM_NULL) return true;

  int position = 0;
  int size = 0;
  BARE(Comm_set_errhandler)(leaders, MPI_ERRORS_RETURN);
  BARE(Comm_rank)(leaders, &position);
  BARE(Comm_size)(leaders, &size);
  if (size == 1) {
    BARE(Comm_free)(&leaders);
    return true;
  }
  const record::Arena& arena = *record::ThisArena();
  FinishAtFinalize();
  const std::lock_guard lock(leading);
  leader.Start(leaders, position, *arena.At<segment::Mail>(segment::kMailOffset));
  arena.header().tree_position = position;
  arena.header().tree_size.store(size, std::memory_order_release);
  return true;
}

void CarryMail() {
  const std::unique_lock lock(leading, std::try_to_lock);
  if (!lock || !leader.is_started()) return;
  const record::ErrnoKeeper keeper;
  const record::Arena& arena = *record::ThisArena();
  const uint64_t start = arena.clock().Now();
  arena.header().bell = false;
  leader.Send();
  if (arena.header().tree_position * kFanIn + 1 < arena.header().tree_size) leader.Receive();
  arena.header().tree_ticks.Add(arena.clock().Now() - start);
}

}  // namespace ranktap::mpi::RANKTAP_MPI
