#include "client/mpi/stack_copy.h"

#include <pthread.h>

#include "client/mpi/script.h"
#include "client/record/process.h"

namespace ranktap::mpi {
namespace {

using segment::StackCopy;

constinit StackCopy* copy = nullptr;
// Of the main thread. Any other finds zeros, even if it has taken that thread's recorder over.
[[gnu::tls_model("initial-exec")]] constinit thread_local uintptr_t t_stack_top = 0;
constinit uintptr_t stack_bytes = 0;

}  // namespace

void OfferStackCopies() {
  // Without a limit, the stack is said to reach down to the heap, which may yet grow into that.
  constexpr size_t kDeepest = 128 << 20;
  record::Arena* arena = record::ThisArena();
  pthread_attr_t attributes;
  if (!record::HasAgent() || pthread_getattr_np(pthread_self(), &attributes) != 0) return;
  void* bottom = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &bottom, &size);
  pthread_attr_destroy(&attributes);
  const segment::Offset offset = arena->Allocate(sizeof(StackCopy), record::Budget::kReserve);
  if (offset == 0) return;
  t_stack_top = reinterpret_cast<uintptr_t>(bottom) + size;
  stack_bytes = std::min(size, kDeepest);
  copy = arena->At<StackCopy>(offset);
  arena->header().stack_copy = offset;
}

[[gnu::noinline]] void CopyStack(record::Recorder& recorder, uintptr_t call) {
  if (copy == nullptr || !recorder.stack_request.compare_exchange_strong(call, StackCopy::kCopying))
    return;
  arch::TakeRegisters(copy->registers);
  const uintptr_t depth = t_stack_top - copy->registers[0];
  copy->bytes = depth <= stack_bytes ? std::min(depth, copy->stack.size()) : 0;
  arch::CopyUnchecked(copy->stack.data(), copy->registers[0], copy->bytes);
  copy->python_frames = script::CopyFrames(copy->python, copy->python_ids.data());
  recorder.stack_request = StackCopy::kCopied;
}

}  // namespace ranktap::mpi
