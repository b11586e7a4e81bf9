#include "cli/launch/forwarding.h"

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "cli/launch/program.h"

namespace ranktap::cli {
namespace {

constexpr char kSetsPreload[] = "LD_PRELOAD=";

Words EntriesOf(const std::string& preload) {
  return absl::StrSplit(preload, absl::ByAnyChar(": "), absl::SkipEmpty());
}

std::string FileOf(const std::string& entry) { return fs::path(entry).filename(); }

// Changes a word that holds LD_PRELOAD=VALUE, perhaps behind a flag or in quotes.
void AddLibrary(std::string& word, const std::string& library) {
  const size_t value = word.find(kSetsPreload) + sizeof kSetsPreload - 1;
  const size_t size = word.size() - value - (word.starts_with('"') && word.ends_with('"') ? 1 : 0);
  word.replace(value, size, PreloadWith(word.substr(value, size), library));
}

// An item that begins with a quote may hold commas.
Words ItemsOf(const std::string& list) {
  Words items;
  for (absl::string_view piece : absl::StrSplit(list, ',', absl::SkipEmpty())) {
    const bool is_open = !items.empty() && (items.back()[0] == '"' || items.back()[0] == '\'') &&
                         absl::c_count(items.back(), items.back()[0]) == 1;
    is_open ? absl::StrAppend(&items.back(), ",", piece) : items.push_back(std::string(piece));
  }
  return items;
}

// The word that holds the list of srun's last --export, or zero. `start` is where the list begins.
struct ExportPlace {
  size_t word = 0;
  size_t start = 0;
};

ExportPlace PlaceOfExport(const Words& command) {
  constexpr absl::string_view kJoined = "--export=";
  ExportPlace place;
  for (size_t i : PlacesOfFlags(Launcher::kSrun, command)) {
    if (absl::StartsWith(command[i], kJoined)) place = {i, kJoined.size()};
    if (command[i] == "--export" && i + 1 < command.size()) place = {i + 1, 0};
  }
  return place;
}

Words ThroughHydra(Words command, Variables ours, const std::string& library) {
  bool is_withheld = false;
  ours["LD_PRELOAD"] = library;
  for (size_t i : PlacesOfFlags(Launcher::kHydra, command)) {
    if (i + 1 == command.size()) break;
    const absl::string_view flag = WithoutDashes(command[i]);
    const bool is_list = flag == "genvlist" || flag == "envlist";
    is_withheld |= is_list || flag == "genvnone" || flag == "envnone";
    if (is_list && absl::StrContains(command[i + 1], "LD_PRELOAD")) ours.erase("LD_PRELOAD");
    if (flag != "genv" && flag != "env") continue;
    if (absl::StartsWith(command[i + 1], kSetsPreload)) {
      AddLibrary(command[i + 1], library);
    } else if (command[i + 1] == "LD_PRELOAD" && i + 2 < command.size()) {
      command[i + 2] = PreloadWith(command[i + 2], library);
    } else {
      continue;
    }
    if (flag == "genv") ours.erase("LD_PRELOAD");
  }
  if (!is_withheld) return command;
  for (const auto& [name, value] : ours)
    command.insert(command.begin() + 1, {"-genv", absl::StrCat(name, "=", value)});
  return command;
}

Words ThroughSrun(Words command, const Variables& ours, const std::string& library) {
  if (const auto [word, start] = PlaceOfExport(command); word != 0) {
    command[word].replace(start, std::string::npos,
                          ExportListWith(command[word].substr(start), ours, library));
  }
  return command;
}

// They pass the environment on, and each has one of these flags to set a variable.
Words ThroughOther(Words command, const std::string& library) {
  for (size_t i = 1; i < command.size(); ++i) {
    if (FindProgram(command[i]).ok()) break;  // The rest is that program's.
    const bool follows_flag =
        command[i - 1].starts_with('-') &&
        absl::c_linear_search(Words{"env", "genv", "e", "E"}, WithoutDashes(command[i - 1]));
    if (command[i].starts_with(absl::StrCat(follows_flag ? "" : "--env=", kSetsPreload)))
      AddLibrary(command[i], library);
  }
  return command;
}

}  // namespace

std::string PreloadWith(const std::string& preload, const std::string& library) {
  const Words entries = EntriesOf(preload);
  if (entries.empty()) return library;
  if (entries[0] == library) return preload;
  if (absl::c_any_of(entries, [](const auto& each) { return FileOf(each).starts_with("libmpi"); }))
    return library + ":" + preload;
  return absl::c_linear_search(entries, library) ? preload : preload + ":" + library;
}

bool PreloadsMpiFirst(const std::string& preload) {
  for (const std::string& entry : EntriesOf(preload)) {
    const std::string name = FileOf(entry).substr(0, FileOf(entry).find('.'));
    if (name == "libranktap") break;
    if (absl::c_linear_search(Words{"libmpi", "libmpich", "libmpi_abi", "libmpi_cray"}, name))
      return true;
  }
  return false;
}

std::string ExportListWith(const std::string& list, const Variables& ours,
                           const std::string& library) {
  Words items = ItemsOf(list);
  // srun reads no further than NONE.
  items.erase(
      absl::c_find_if(items,
                      [](const std::string& item) { return absl::EqualsIgnoreCase(item, "NONE"); }),
      items.end());
  Variables missing = ours;
  missing["LD_PRELOAD"] = library;
  for (std::string& item : items) {
    const absl::string_view text = absl::StripPrefix(item, "\"");
    if (absl::EqualsIgnoreCase(text, "ALL")) missing.clear();
    missing.erase(std::string(text.substr(0, text.find('='))));
    if (absl::StartsWith(text, kSetsPreload)) AddLibrary(item, library);
  }
  for (const auto& [name, value] : missing) {
    const char* quote = absl::StrContains(value, ',') ? "\"" : "";
    items.push_back(name.starts_with("RANKTAP_") ? name
                                                 : absl::StrCat(quote, name, "=", value, quote));
  }
  return absl::StrJoin(items, ",");
}

Words ExportedBy(const Words& srun_command) {
  const auto [word, start] = PlaceOfExport(srun_command);
  return word == 0 ? Words() : ItemsOf(srun_command[word].substr(start));
}

Words WithForwarding(Launcher launcher, Words command, const Variables& ours,
                     const std::string& library) {
  if (launcher == Launcher::kHydra) return ThroughHydra(std::move(command), ours, library);
  if (launcher == Launcher::kSrun) return ThroughSrun(std::move(command), ours, library);
  return launcher == Launcher::kOther ? ThroughOther(std::move(command), library) : command;
}

}  // namespace ranktap::cli
