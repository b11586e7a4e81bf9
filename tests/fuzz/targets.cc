#include "tests/fuzz/targets.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/segment/reader.h"
#include "core/delivery/journal.h"
#include "core/wire/archive.h"
#include "core/wire/channel.h"
#include "core/wire/rank_list.h"
#include "server/daemon/in_memory_collector.h"
#include "server/http/site.h"
#include "server/ingest/import.h"
#include "server/query/filter.h"
#include "server/query/queries.h"
#include "server/rpc/streams.h"
#include "tests/fuzz/outside.h"

namespace ranktap::fuzz {
namespace {

using Seeds = std::vector<std::string>;

void Insist(bool holds) {
  if (!holds) std::abort();
}

// A file that is refused must leave nothing, and one that is taken must answer queries.
void ImportAndAsk(const std::string& bytes) {
  const Descriptor file(memfd_create("input", 0));
  Insist(WriteAll(*file, bytes, "").ok());
  const auto store = store::Store::Open(":memory:").value();
  const bool is_taken =
      ingest::Import(*store, *file, "input").value_or(v1::ImportJobResponse()).has_job();
  Insist(query::GetJob(*store, "last").ok() == is_taken);
  if (!is_taken) return;
  v1::ExportJobRequest request;
  request.set_job("last");
  for (const char* format : {"json", "folded", "caliper", "perfetto", "html", "ranktap"}) {
    request.set_format(format);
    Insist(rpc::ExportJob(*store, request, [](const auto&) { return true; }).ok());
  }
}

// No mutation would get past a checksum, so input that is not a whole file is one record's
// contents.
void Journal(const std::string& input) {
  ImportAndAsk(input.starts_with("ranktap-") ? input : kJournal.Header() + Framed(input));
}

void Archive(const std::string& input) {
  v1::ArchivePart part;
  if (!part.ParseFromString(input)) return ImportAndAsk(input);
  ImportAndAsk(kArchive.Header() + Framed(Pack(part).value()));
}

// The sample, and all its records as one.
template <class Message>
Seeds SeedsFrom(const char* path, RecordFormat format, auto parse) {
  const Descriptor file(open(path, O_RDONLY));
  RecordReader records(format, path);
  Message all;
  while (const std::optional<std::string> record = records.Next(*file).value())
    all.MergeFrom(parse(*record));
  if constexpr (std::is_same_v<Message, v1::ArchivePart>) all.set_parts(1);
  return {ReadFile(path).value(), all.SerializeAsString()};
}

Seeds JournalSeeds() {
  return SeedsFrom<v1::Delivery>("tests/samples/version-1.journal", kJournal,
                                 [](const std::string& record) {
                                   v1::Delivery delivery;
                                   delivery.ParseFromString(record);
                                   return delivery;
                                 });
}

Seeds ArchiveSeeds() {
  return SeedsFrom<v1::ArchivePart>(
      "tests/samples/version-1.ranktap", kArchive,
      [](const std::string& record) { return Unpack(record).value(); });
}

constexpr segment::Offset Aligned(size_t bytes) {
  return (bytes / segment::kAlignment + 1) * segment::kAlignment;
}
constexpr segment::Offset kFirstThread = Aligned(sizeof(segment::Header));

// The input is all that follows the header, and begins with a thread.
void Segment(const std::string& input) {
  static auto* memory = static_cast<char*>(
      mmap(nullptr, segment::kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  auto& header = *new (memory) segment::Header;
  header.newest_thread = header.main_thread = kFirstThread;
  header.started_at = 1;
  input.copy(memory + kFirstThread, input.size());
  segment::LoneReader reader(segment::View(memory, 1));
  for (uint64_t now : {1000, 2000}) reader->Read(now);
  reader->SumRows();
  std::memset(memory + kFirstThread, 0, input.size());
}

Seeds SegmentSeeds() {
  std::vector<char> memory(64 << 10);
  segment::Offset end = kFirstThread;
  const auto place = [&]<class T>(T* /*type*/) -> T& {
    return *new (&memory[std::exchange(end, end + Aligned(sizeof(T)))]) T;
  };
  segment::Thread& thread = place(static_cast<segment::Thread*>(nullptr));
  const segment::Offset name = end;
  place(static_cast<segment::Name*>(nullptr)) = {1, 1, 0};
  memory[name + sizeof(segment::Name)] = 'a';
  const auto add = [&]<class T>(T* type, segment::Offset parent) {
    const segment::Offset at = end;
    static_cast<segment::Record&>(place(type)) = {T::kKind, thread.newest_record.exchange(at),
                                                  parent, name};
    return at;
  };
  const segment::Offset root = add(static_cast<segment::Region*>(nullptr), 0);
  const segment::Offset region = add(static_cast<segment::Region*>(nullptr), root);
  const segment::Offset function = add(static_cast<segment::Function*>(nullptr), root);
  const segment::Offset call = add(static_cast<segment::Call*>(nullptr), region);
  reinterpret_cast<segment::Call&>(memory[call]).function = function;
  add(static_cast<segment::Peer*>(nullptr), call);
  add(static_cast<segment::Gauges*>(nullptr), region);
  add(static_cast<segment::Communicator*>(nullptr), root);
  add(static_cast<segment::Value*>(nullptr), 0);
  add(static_cast<segment::Mark*>(nullptr), 0);
  return {std::string(&memory[kFirstThread], end - kFirstThread)};
}

// Beast reads the bytes of HTTP. Ours are the target, the cookies, the token and Connect's bodies.
// The lines of the input are the method, the target, three headers and the body; "$" is the token.
void Http(const std::string& input) {
  static const auto& collector = *new InnerCollector(StartEmptyCollector().value());
  static auto& authorizer = *new Authorizer(collector.connection.token(),
                                            *store::Store::Open(":memory:").value().release());
  std::vector<std::string> lines = absl::StrSplit(input, absl::MaxSplits('\n', 5));
  lines.resize(6);
  for (std::string& line : lines) {
    if (const size_t at = line.find('$'); at != std::string::npos)
      line.replace(at, 1, collector.connection.token());
  }
  const http::Response response = http::Site(authorizer, collector.channel)(
      {lines[0],
       lines[1],
       {{"authorization", lines[2]}, {"cookie", lines[3]}, {"content-type", lines[4]}},
       lines[5]});
  Insist(response.status == 401 || input.find('$') != std::string::npos ||
         lines[1].find("app.css") != std::string::npos);
}

Seeds HttpSeeds() {
  const auto post = [](const std::string& method, const char* type, const char* body) {
    return absl::StrCat("POST\n/ranktap.v1.Query/", method, "\nBearer $\n\napplication/", type,
                        "\n", body);
  };
  return {"GET\n/?token=$", "GET\n/metrics\nBearer $", "HEAD\n/app.css\n\na=b; ranktap-00=$",
          post("ListJobs", "json", R"({"filter": "ranks > 1", "pageSize": 2})"),
          post("GetSeries", "proto", "\x0a\x04last")};
}

// What is printed of a list reads back as the same.
void Ranks(const std::string& input) {
  const absl::StatusOr<RankList> list = ParseRankList(input);
  if (list.ok() && list->size() <= 12)
    Insist(FormatRanks(ParseRankList(FormatRanks(*list)).value()) == FormatRanks(*list));
}

void JobFilter(const std::string& input) {
  if (const auto filter = query::Filter::Parse(input); filter.ok()) filter->Takes({});
}

constexpr Target kTargets[] = {
    {"journal", Journal, JournalSeeds},
    {"archive", Archive, ArchiveSeeds},
    {"segment", Segment, SegmentSeeds},
    {"proc", Proc, ProcSeeds},
    {"python", Python, PythonSeeds},
    {"http", Http, HttpSeeds},
    {"ranks", Ranks,
     [] {
       return Seeds{"0-3, 8", "[0..2 5]"};
     }},
    {"filter", JobFilter,
     [] {
       return Seeds{"a AND NOT name = \"b c\" labels.x:* ranks>=4",
                    "duration<1m30s start_time>2026-01-01 state!=lost"};
     }},
};

}  // namespace

std::span<const Target> Targets() { return kTargets; }

}  // namespace ranktap::fuzz

// Runs the target that FUZZ_TARGET names.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  static const auto run = [] {
    ranktap::SetUpLibraries();
    for (const auto& target : ranktap::fuzz::Targets()) {
      if (target.name == ranktap::Variable("FUZZ_TARGET")) return target.run;
    }
    std::abort();
  }();
  run({data, size});
  return 0;
}
