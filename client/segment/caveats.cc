#include "client/segment/caveats.h"

#include <utility>

#include "client/segment/layout.h"
#include "core/text/text.h"

namespace ranktap::segment {
namespace {

constexpr std::pair<Caveat, const char*> kSentences[] = {
    {kFoldedRegions,
     "Regions past the memory cap, or more than 255 deep, are folded into (other)."},
    {kFoldedTraffic, "Past the memory cap, new call sites are merged and new peers are left out."},
    {kFoldedEpochs,
     "Epochs past the first 100 are folded into (other), and those more than 8 deep into their "
     "parents."},
    {kDroppedMarks, "Past the memory cap, marks and new values are left out."},
    {kDroppedGauges, "Past the memory cap, some regions have no gauges."},
    {kOutOfMemory, "ranktap's memory is used up: some calls are not counted."},
    {kPaused,
     "MPI_Pcontrol(0) was called: calls made while it held are left out, and their time shows as "
     "outside MPI."},
    {kExchangesEstimated,
     "MPI_Isendrecv has no status to trust, so the size of its receive buffer is counted."},
    {kPollsEstimated,
     "Polls in tight loops are timed one in 31, so their time is an estimate. Their count is "
     "exact."},
    {kBurstsEstimated,
     "Calls in bursts of over 500,000 a second are timed one in 31, so their time is an estimate. "
     "Their counts and bytes are exact."},
    {kAnotherTool,
     "Another MPI tool is loaded: calls that it does not pass on through PMPI are not counted, and "
     "sites are its own."},
    {kUnknownPython,
     "This Python is not CPython 3.9 to 3.14 with the GIL, or may not be read, so sites are in "
     "mpi4py and not in the script."},
    {kNoCounters,
     "PAPI or its hardware counters cannot be had, so flops or accesses are only those that the "
     "program counts itself."},
    {kNoMemoryGauge,
     "/proc/self/statm cannot be read, so resident and virtual memory are not gauged."},
};

}  // namespace

std::vector<std::string> NoticesOf(uint32_t caveats, uint64_t misuses) {
  std::vector<std::string> notices;
  for (const auto& [caveat, sentence] : kSentences) {
    if ((caveats & caveat) != 0) notices.emplace_back(sentence);
  }
  if (misuses != 0) notices.push_back("Regions were misused " + Plural(misuses, "time") + ".");
  return notices;
}

}  // namespace ranktap::segment
