// Runs slow work away from the agent's main loop. The Agent uses it to ask Slurm for the time
// limit, and the Inspector to take stacks.

#pragma once

#include <functional>
#include <future>
#include <thread>

namespace ranktap::agent {

// Does `work` on a thread of its own, for which nobody waits, not even to exit, and then calls
// `wake`. The future is not valid if no thread can be had.
template <class Work>
auto InBackground(Work work, std::function<void()> wake) {
  std::packaged_task<decltype(work())()> task(std::move(work));
  auto future = task.get_future();
  try {
    std::thread([task = std::move(task), wake = std::move(wake)]() mutable {
      task();
      wake();
    }).detach();
  } catch (const std::system_error&) {
    future = {};
  }
  return future;
}

template <class Result>
bool IsReady(const std::future<Result>& future) {
  return future.valid() && future.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

}  // namespace ranktap::agent
