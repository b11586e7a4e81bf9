// How well the ranks' time is used.

#include "absl/strings/str_cat.h"
#include "cli/report/sections.h"
#include "cli/report/words.h"
#include "core/text/text.h"
#include "core/wire/observed.h"

namespace ranktap::cli {

namespace {

// What the efficiencies of MPI leave out, where that matters.
std::string BeyondMpi(const ReportData& data) {
  const v1::Efficiency& of = data.job.efficiency();
  const Figures totals = Decode(data.job.totals(), 0).Totals();
  if (!data.epoch.empty()) return "";
  std::string text;
  if (10 * totals[kIoTime] > totals[kTime] && ReportedRanks(data.job) > 1)
    text = Wrap("", absl::StrCat("Communication here takes in MPI's file calls, which are ",
                                 FormatShare(totals[kIoTime], totals[kTime]), " of the time."));
  if (!of.has_overall() || (totals[kWorkerTime] == 0 && of.computing() > 0.95)) return text;
  const auto share = [](double part) { return FormatShare(part, 1); };
  return text +
         Wrap("", absl::StrCat("The overall efficiency is an estimated ", share(of.overall()),
                               ": MPI leaves ", share(of.parallel()), "; ",
                               totals[kWorkerTime] == 0
                                   ? ""
                                   : absl::StrCat("serial code leaves the threads ",
                                                  share(of.serial()), " of that; uneven work ",
                                                  share(of.thread_balance()), " of that; "),
                               "and files, sleep and other waits leave ", share(of.computing()),
                               " of that."));
}

}  // namespace

std::string EfficiencySection(const ReportData& data, const ReportOptions& options) {
  if (!data.selection.empty()) return "";
  if (ReportedRanks(data.job) < 2 || (!data.job.has_efficiency() && data.efficiencies.size() < 2))
    return BeyondMpi(data);
  const bool has_nodes = data.job.nodes() > 1;
  TextTable table({"region", ">parallel", ">communication", ">balance",
                   has_nodes ? ">in nodes" : "", has_nodes ? ">between" : "", ">imbalance",
                   ">of run"});
  const auto add = [&](const std::string& name, const v1::Efficiency& of) {
    table.Add({name, FormatShare(of.parallel(), 1), FormatShare(of.communication(), 1),
               FormatShare(of.load_balance(), 1),
               has_nodes ? FormatShare(of.balance_within_nodes(), 1) : "",
               has_nodes ? FormatShare(of.balance_between_nodes(), 1) : "",
               FormatTime(of.imbalance_ns()),
               FormatShare(of.imbalance_ns(), data.job.duration_ns())});
  };
  if (data.epoch.empty() && data.job.has_efficiency()) add("(all)", data.job.efficiency());
  size_t total = table.size();
  for (const auto& region : data.efficiencies) {
    if ((!region.path().empty() || !data.epoch.empty()) && ++total <= options.top)
      add(region.path().empty() ? "(all)" : region.path(), region.efficiency());
  }
  std::string text =
      Titled(absl::StrCat(
                 "EFFICIENCY", data.job.observed_ranks() > 0 ? ", estimated" : "",
                 ": parallel is communication times balance; imbalance is what balance would save"),
             table, total) +
      BeyondMpi(data);
  const v1::Waiting& waiting = data.job.waiting();
  if (!data.job.has_waiting() || !data.epoch.empty()) return text;
  std::string charges;
  for (const v1::Waiting::Charge& charge : waiting.charges()) {
    if (10 * charge.waiting_ns() > waiting.waiting_ns())
      absl::StrAppend(&charges, charges.empty() ? " Those who came last caused it: " : ", ",
                      "rank ", charge.rank(), " ",
                      FormatShare(charge.waiting_ns(), waiting.waiting_ns()));
  }
  return text +
         Wrap("", absl::StrCat("In Barrier, Allreduce, Allgather and Alltoall, a rank waits ",
                               FormatTime(waiting.waiting_ns()), " for others and transfers for ",
                               FormatTime(waiting.transfer_ns()), ", as estimated from ",
                               Plural(waiting.samples(), "call"), ".", charges,
                               charges.empty() ? "" : "."));
}

}  // namespace ranktap::cli
