#include "cli/top/screen.h"

#include <langinfo.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <future>
#include <thread>

#include "absl/strings/str_cat.h"
#include "core/os/clock.h"

#define NCURSES_NOMACROS
#include <curses.h>

namespace ranktap::cli::top {
namespace {

constexpr char kKeys[] = "f findings  n now  r regions  c calls  a all  space hold  q quit";
constexpr int kNarrowest = 30;

void StartColours() {
  const char* refusal = std::getenv("NO_COLOR");
  if ((refusal != nullptr && *refusal != 0) || !has_colors()) return;
  start_color();
  use_default_colors();
  init_pair(1, COLOR_RED, -1);
  init_pair(2, COLOR_YELLOW, -1);
}

attr_t AttributesOf(Tone tone) {
  const auto colour = [](int pair) {
    return static_cast<attr_t>(COLORS > 0 ? COLOR_PAIR(pair) : 0);
  };
  switch (tone) {
    case Tone::kTitle:
      return A_BOLD;
    case Tone::kMuted:
      return A_DIM;
    case Tone::kGrave:
      return A_BOLD | colour(1);
    case Tone::kMpi:
      return colour(2);
    default:
      return A_NORMAL;
  }
}

// The foot goes on the last line. Lines go from the top, so that one that spills is covered.
void Draw(std::vector<Line> lines, const Line& foot, const Layout& layout) {
  lines.resize(layout.lines);
  lines.push_back({Fit(foot.text, layout), foot.tone});
  for (int y = 0; y < std::min<int>(LINES, static_cast<int>(lines.size())); ++y) {
    wmove(stdscr, y, 0);
    wclrtoeol(stdscr);
    wattr_set(stdscr, A_NORMAL, 0, nullptr);
    wattron(stdscr, static_cast<int>(AttributesOf(lines[y].tone)));
    waddstr(stdscr, lines[y].text.c_str());
  }
  wrefresh(stdscr);
}

// Keeps a frame's data fresh without ever making the keys wait.
class Feed {
 public:
  Feed(FrameData first, Look look) : shown_(std::move(first)), look_(std::move(look)) {}

  const FrameData& shown() const { return shown_; }
  const absl::Status& trouble() const { return trouble_; }

  // True if there is something new.
  bool Advance(int bands) {
    if (!answer_.valid() && (SteadyNow() >= due_ || bands != bands_)) {
      std::packaged_task<absl::StatusOr<FrameData>(int)> task(look_);
      answer_ = task.get_future();
      asked_at_ = SteadyNow();
      std::thread(std::move(task), bands_ = bands).detach();
    }
    if (!answer_.valid() || answer_.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
      return false;
    absl::StatusOr<FrameData> answer = answer_.get();
    trouble_ = answer.status();
    if (answer.ok()) shown_ = *std::move(answer);
    // A large job's figures are dear, so the collector gets a rest in proportion.
    due_ = SteadyNow() + std::max(4 * (SteadyNow() - asked_at_),
                                  std::clamp(absl::Nanoseconds(shown_.job.period_ns()),
                                             absl::Milliseconds(500), absl::Seconds(5)));
    return true;
  }

 private:
  FrameData shown_;
  const Look look_;
  absl::Status trouble_;
  std::future<absl::StatusOr<FrameData>> answer_;
  absl::Time asked_at_;
  absl::Time due_;
  int bands_ = 0;
};

Line FootOf(const Feed& feed, bool is_held) {
  if (!feed.trouble().ok())
    return {absl::StrCat("Still trying: ", feed.trouble().message()), Tone::kGrave};
  return {is_held ? "Held: space goes on, q quits" : kKeys, Tone::kMuted};
}

bool HasHungUp() {
  pollfd input{STDIN_FILENO, 0, 0};
  return poll(&input, 1, 0) > 0;
}

}  // namespace

bool AdoptLocale() {
  std::setlocale(LC_CTYPE, "");
  return std::string_view(nl_langinfo(CODESET)) == "UTF-8";
}

bool Show(FrameData first, Look look) {
  Layout layout{.has_unicode = AdoptLocale()};
  if (newterm(nullptr, stdout, stdin) == nullptr) return false;
  if (tigetstr("cup") == nullptr) {
    endwin();
    return false;
  }
  cbreak();
  noecho();
  curs_set(0);
  keypad(stdscr, true);
  wtimeout(stdscr, 100);
  StartColours();

  Feed feed(std::move(first), std::move(look));
  bool is_held = false;
  for (int key = KEY_RESIZE; key != 'q' && !HasHungUp(); key = wgetch(stdscr)) {
    if (key == ' ') is_held = !is_held;
    if (key == 'a' || key == layout.only) {
      layout.only = 0;
    } else if (std::ranges::count(kSectionKeys, key) > 0) {
      layout.only = static_cast<char>(key);
    }
    layout.columns = std::max(COLS, kNarrowest);
    layout.lines = std::max(LINES - 1, 1);
    if ((!is_held && feed.Advance(layout.columns)) || key != ERR)
      Draw(FrameOf(feed.shown(), layout), FootOf(feed, is_held), layout);
  }
  endwin();
  return true;
}

}  // namespace ranktap::cli::top
