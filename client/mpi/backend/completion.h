// The families (see family.h) that wrappers.cc uses for the calls that start, wait for, test and
// free requests.

#pragma once

#include <utility>

#include "client/mpi/backend/family.h"
#include "client/record/scratch.h"

namespace ranktap::mpi::RANKTAP_MPI {

// Whether threads may be in MPI at the same time.
inline constinit bool is_thread_multiple = false;
// The same, or the agent cannot find every request in the table. Then waits use CompleteAny().
inline constinit bool needs_long_way = false;

// What MPI_Isendrecv had room for. MPICH 4.0 leaves an earlier request's figures in its status.
Traffic TrafficOfExchange(const Request& request);

inline void Retire(Call call, Request* request, const MPI_Status& status) {
  if (request == nullptr || !std::exchange(request->active, false)) return;
  request->is_pending = false;
  if (request->awaits == Awaits::kNothing) return call.Complete(request->origin, {});
  if (request->awaits == Awaits::kMessage) [[likely]]
    return call.Complete(request->origin, TrafficIn(status, Awaits::kMessage));
  call.Complete(request->origin, request->awaits == Awaits::kExchange
                                     ? TrafficOfExchange(*request)
                                     : TrafficIn(status, request->awaits));
}

// Follows the requests of one wait or test through the call, which overwrites their handles.
//
// Entries are looked up only for the requests that complete, so an empty poll costs next to
// nothing. With several threads in MPI that would be too late, since another could be given a
// completed request's handle first; so then they are taken out before the call, and put back.
struct Followed {
  Request* EntryOf(size_t i) const { return taken != nullptr ? &taken[i] : KnownEntry(handles[i]); }

  size_t count;
  MPI_Request* handles;  // As they were before the call.
  MPI_Status* statuses;  // Real ones, even if the program ignores its own.
  Request* taken;        // Null unless threads may be in MPI at the same time.
};

// Shows the agent the requests, and their entries too if it might not find those.
void ShowWaited(Call call, Followed followed);
void TakeEntries(Followed followed);
void PutEntriesBack(Followed followed);
// For a call that failed, which may have freed requests without saying which.
void ForgetFreed(Followed followed, const MPI_Request* requests);
bool IsInStatus(int error);

// If the call succeeded, or says that the statuses hold the errors, `completed()` requests are
// done, and request `index(n)` has status n.
[[gnu::noinline]] void RetireAll(Call call, Followed followed, const MPI_Request* requests,
                                 int error, auto completed, auto index) {
  const bool in_status = error != MPI_SUCCESS && IsInStatus(error);
  const int done = error == MPI_SUCCESS || in_status ? completed() : 0;
  for (int n = 0; n < done; ++n) {
    const int outcome = in_status ? followed.statuses[n].MPI_ERROR : MPI_SUCCESS;
    const auto i = static_cast<size_t>(index(n));
    Request* request = i < followed.count ? followed.EntryOf(i) : nullptr;
    if (outcome == MPI_SUCCESS) Retire(call, request, followed.statuses[n]);
    if (outcome != MPI_ERR_PENDING && request != nullptr)
      request->is_pending = request->active = false;
  }
  if (error != MPI_SUCCESS) ForgetFreed(followed, requests);
}

[[gnu::noinline]] int CompleteAny(Call call, int count, const MPI_Request* requests,
                                  MPI_Status* statuses, auto make, auto completed, auto index) {
  if (count <= 0 || requests == nullptr) return make(statuses);
  const record::Scratch scratch(
      call.scratch(), count * (sizeof(Request) + sizeof(MPI_Status) + sizeof(MPI_Request)));
  auto* taken = reinterpret_cast<Request*>(scratch.data());
  if (taken == nullptr) return make(statuses);
  auto* own = reinterpret_cast<MPI_Status*>(taken + count);
  const Followed followed = {
      static_cast<size_t>(count), reinterpret_cast<MPI_Request*>(own + count),
      statuses == MPI_STATUSES_IGNORE ? own : statuses, is_thread_multiple ? taken : nullptr};
  std::copy_n(requests, count, followed.handles);
  ShowWaited(call, followed);
  if (is_thread_multiple) TakeEntries(followed);
  const int error = make(followed.statuses);
  RetireAll(call, followed, requests, error, completed, index);
  if (is_thread_multiple) PutEntriesBack(followed);
  return error;
}

// Makes a wait or test by `make(statuses)`: as CompleteAny, but quick in the usual case.
int Complete(Call call, int count, const MPI_Request* requests, MPI_Status* statuses, auto make,
             auto completed, auto index) {
  constexpr size_t kFew = 16;
  const auto size = static_cast<size_t>(count);
  if (size - 1 >= kFew || requests == nullptr || needs_long_way) [[unlikely]]
    return CompleteAny(call, count, requests, statuses, make, completed, index);
  MPI_Request handles[kFew];
  MPI_Status own[kFew];
  if (statuses == MPI_STATUSES_IGNORE) statuses = own;
  call.thread().waited_count = count;
  for (size_t i = 0; i < size; ++i) call.thread().waited[i] = WordOf(handles[i] = requests[i]);

  const int error = make(statuses);
  if (error != MPI_SUCCESS) [[unlikely]] {
    RetireAll(call, {size, handles, statuses, nullptr}, requests, error, completed, index);
    return error;
  }
  for (int n = 0, done = completed(); n < done; ++n) {
    if (const auto i = static_cast<size_t>(index(n)); i < size) [[likely]]
      Retire(call, KnownEntry(handles[i]), statuses[n]);
  }
  return MPI_SUCCESS;
}

inline constexpr auto kInOrder = [](int n) { return n; };

struct Waits {
  static constexpr Role kRole = Role::kRequests;
};

template <size_t kFlag>
using Tests = Polls<Role::kTesting, kFlag>;

struct Wait : Waits {
  static int Run(Call call, auto bare, MPI_Request* request, MPI_Status* status) {
    return Complete(
        call, 1, request, status, [=](MPI_Status* real) { return bare(request, real); },
        [] { return 1; }, kInOrder);
  }
};

struct Test : Tests<1> {
  static int Run(Call call, auto bare, MPI_Request* request, int* done, MPI_Status* status) {
    return Complete(
        call, 1, request, status, [=](MPI_Status* real) { return bare(request, done, real); },
        [=] { return *done != 0 ? 1 : 0; }, kInOrder);
  }
};

struct Waitall : Waits {
  static int Run(Call call, auto bare, int count, MPI_Request* requests, MPI_Status* statuses) {
    return Complete(
        call, count, requests, statuses,
        [=](MPI_Status* real) { return bare(count, requests, real); }, [=] { return count; },
        kInOrder);
  }
};

struct Testall : Tests<2> {
  static int Run(Call call, auto bare, int count, MPI_Request* requests, int* done,
                 MPI_Status* statuses) {
    return Complete(
        call, count, requests, statuses,
        [=](MPI_Status* real) { return bare(count, requests, done, real); },
        [=] { return *done != 0 ? count : 0; }, kInOrder);
  }
};

// With no active request, the index or count that these give is MPI_UNDEFINED, which is negative.

struct Waitany : Waits {
  static int Run(Call call, auto bare, int count, MPI_Request* requests, int* index,
                 MPI_Status* status) {
    return Complete(
        call, count, requests, status,
        [=](MPI_Status* real) { return bare(count, requests, index, real); }, [] { return 1; },
        [=](int) { return *index; });
  }
};

struct Testany : Tests<3> {
  static int Run(Call call, auto bare, int count, MPI_Request* requests, int* index, int* done,
                 MPI_Status* status) {
    return Complete(
        call, count, requests, status,
        [=](MPI_Status* real) { return bare(count, requests, index, done, real); },
        [=] { return *done != 0 ? 1 : 0; }, [=](int) { return *index; });
  }
};

struct Waitsome : Waits {
  static int Run(Call call, auto bare, int count, MPI_Request* requests, int* done, int* indexes,
                 MPI_Status* statuses) {
    return Complete(
        call, count, requests, statuses,
        [=](MPI_Status* real) { return bare(count, requests, done, indexes, real); },
        [=] { return *done; }, [=](int n) { return indexes[n]; });
  }
};

struct Testsome : Waitsome, Tests<2> {
  static constexpr Role kRole = Role::kTesting;
};

// A request may be freed after this without a wait.
struct GetStatus : Tests<1> {
  static void Count(Call call, MPI_Request handle, const int* done, const MPI_Status* status) {
    if (*done != 0) Retire(call, KnownEntry(handle), *status);
  }
};

// Open MPI gives a request a new handle if it is still busy with the last buffered send.
inline void Started(Call call, MPI_Request before, MPI_Request now) {
  Request* request = request_table.Find(WordOf(before));
  if (request == nullptr || !request->persistent) return;
  if (now != before) [[unlikely]] {
    const Request moved = std::exchange(*request, {});
    request = EntryFor(now);
    if (request == nullptr) return;
    *request = moved;
  }
  call.Add(request->planned);
  // The communicator stays that of the call that made the request, if this thread made it.
  const Call::Origin made = std::exchange(request->origin, call.origin());
  if (made.recorder == request->origin.recorder) request->origin.communicator = made.communicator;
  request->is_pending = request->active = true;
}

struct Startall {
  static int Run(Call call, auto bare, int count, MPI_Request* handles) {
    if (count <= 0 || handles == nullptr) [[unlikely]]
      return bare(count, handles);
    const record::Scratch scratch(call.scratch(), count * sizeof(MPI_Request));
    auto* before = reinterpret_cast<MPI_Request*>(scratch.data());
    if (before != nullptr) std::copy_n(handles, count, before);
    const int error = bare(count, handles);
    for (int i = 0; i < count && error == MPI_SUCCESS; ++i)
      Started(call, before != nullptr ? before[i] : handles[i], handles[i]);
    return error;
  }
};

struct Start {
  static int Run(Call call, auto bare, MPI_Request* handle) {
    return Startall::Run(
        call, [=](int /*count*/, MPI_Request* only) { return bare(only); }, 1, handle);
  }
};

struct RequestFree {
  static int Run(Call /*call*/, auto bare, MPI_Request* handle) {
    Request* request = handle == nullptr ? nullptr : request_table.Find(WordOf(*handle));
    if (request != nullptr) *request = {};
    return bare(handle);
  }
};

}  // namespace ranktap::mpi::RANKTAP_MPI
