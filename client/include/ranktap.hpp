// ranktap's C++ API, for C++11 and later: scopes and owners over ranktap.h, which gives the
// contracts and has the rest, such as ranktap_progress. Nothing here throws, except std::string.

#ifndef RANKTAP_HPP_
#define RANKTAP_HPP_

#include <ranktap.h>

#include <memory>
#include <ostream>
#include <string>
#include <type_traits>

// Times the rest of the enclosing block as a region. A literal name is looked up only once; any
// other `const char*` or std::string is looked up each time.
#ifdef RANKTAP_DISABLE
#define RANKTAP_SCOPE(name) static_cast<void>(sizeof(name))
#else
#define RANKTAP_SCOPE(name) RANKTAP_SCOPE_NUMBERED_(name, __COUNTER__)
#endif

namespace ranktap {
// So that files with and without RANKTAP_DISABLE can be linked together.
#ifdef RANKTAP_DISABLE
inline namespace disabled {
#else
inline namespace enabled {
#endif

// Either kind of string, for the length of a call.
struct Name {
  Name(const char* name) noexcept : text(name) {}
  Name(const std::string& name) noexcept : text(name.c_str()) {}

  const char* text;
};

// Figures of some ranks at one moment. It is false, and finds nothing, if it could not be made.
class Summary {
 public:
  explicit Summary(ranktap_summary* owned) noexcept : summary_(owned) {}

  explicit operator bool() const noexcept { return summary_ != nullptr; }
  Summary InEpoch(Name path) const noexcept {
    return Summary(*this ? ranktap_in_epoch(summary_.get(), path.text) : nullptr);
  }

  // Its `ranks` is zero if none has the region.
  ranktap_spread Get(Name path, Name figure = "time") const noexcept {
    ranktap_spread spread = {};
    if (*this) ranktap_get(summary_.get(), path.text, figure.text, &spread);
    return spread;
  }
  double Sum(Name name, Name under = "", Name figure = "time") const noexcept {
    double sum = 0;
    if (*this) ranktap_sum(summary_.get(), name.text, under.text, figure.text, &sum);
    return sum;
  }
  std::string Report(const ranktap_report_options& options = {}) const {
    return *this ? ranktap_report(summary_.get(), &options) : "";
  }

  friend std::ostream& operator<<(std::ostream& stream, const Summary& summary) {
    return stream << summary.Report();
  }

 private:
  struct Free {
    void operator()(ranktap_summary* summary) const noexcept { ranktap_summary_free(summary); }
  };

  std::unique_ptr<ranktap_summary, Free> summary_;
};

class Profiler {
 public:
  struct TrafficSplit {
    ranktap_traffic inside;
    ranktap_traffic outside;
  };

  // The default one.
  Profiler() = default;
  explicit Profiler(Name name, Name gauges = "") noexcept
      : profiler_(ranktap_profiler_create(name.text)) {
    if (profiler_) AddGauges(gauges);
  }
  Profiler Copy(Name name) const noexcept {
    Profiler copy;
    copy.profiler_.reset(ranktap_profiler_copy(get(), name.text));
    return copy;
  }

  // For the C functions, such as ranktap_pause_in.
  ranktap_profiler* get() const noexcept { return profiler_.get(); }
  const ranktap_name* Intern(Name name) const noexcept {
    return ranktap_intern_in(get(), name.text);
  }

  int AddGauges(Name list) const noexcept { return ranktap_add_gauges(get(), list.text); }
  // `read()` gives a double, and must outlive the profiler's regions.
  template <class Read>
  int SetOwnGauge(Read& read) const noexcept {
    double (*const call)(void*) = [](void* data) -> double {
      return (*static_cast<Read*>(data))();
    };
    return ranktap_set_own_gauge(get(), call, const_cast<void*>(static_cast<const void*>(&read)));
  }

  int Merge(const Profiler& from) const noexcept { return ranktap_merge(get(), from.get()); }
  int Reset() const noexcept { return ranktap_reset(get()); }
  TrafficSplit TakeTraffic() const noexcept {
    TrafficSplit traffic = {};
    ranktap_take_traffic(get(), &traffic.inside, &traffic.outside);
    return traffic;
  }

  Summary Read() const noexcept { return Summary(ranktap_read(get())); }
  // Collective, over the profiler's own communicator or another.
  Summary Reduce() const noexcept {
    return Summary(ranktap_reduce_fortran(get(), RANKTAP_OWN_COMM));
  }
#ifdef MPI_VERSION  // Include mpi.h first for these.
  Summary Reduce(MPI_Comm comm) const noexcept { return Summary(ranktap_reduce(get(), comm)); }
  int SetComm(MPI_Comm comm) const noexcept { return ranktap_set_comm(get(), comm); }
#endif

 private:
  struct Free {
    void operator()(ranktap_profiler* profiler) const noexcept { ranktap_profiler_free(profiler); }
  };

  std::unique_ptr<ranktap_profiler, Free> profiler_;
};

// A region that lasts as long as the object.
class Scope {
 public:
  explicit Scope(const ranktap_name* name) noexcept : name_(name) { ranktap_begin_interned(name); }
  explicit Scope(Name name) noexcept : Scope(ranktap_intern(name.text)) {}
  Scope(const Profiler& profiler, Name name) noexcept : Scope(profiler.Intern(name)) {}
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() {
    if (name_ != nullptr) ranktap_end_interned(name_);
  }

 private:
  const ranktap_name* name_;
};

// The same for an epoch.
class Epoch {
 public:
  explicit Epoch(Name name) : name_(name.text != nullptr ? name.text : "") {
    ranktap_epoch_begin(name_.c_str());
  }
  Epoch(const Epoch&) = delete;
  Epoch& operator=(const Epoch&) = delete;
  ~Epoch() {
    if (!name_.empty()) ranktap_epoch_end(name_.c_str());
  }

 private:
  std::string name_;
};

namespace detail {

// `Site` is a lambda's type, and so gives each use of the macro a variable of its own.
template <class Text, class Site>
const ranktap_name* InternAt(const Text& name, char first_character, Site /*site*/) {
  if (!std::is_array<Text>::value || first_character != '"') return ranktap_intern(Name(name).text);
  static const ranktap_name* const interned = ranktap_intern(Name(name).text);
  return interned;
}

}  // namespace detail
}  // namespace enabled, or disabled
}  // namespace ranktap

#define RANKTAP_SCOPE_NUMBERED_(name, number) RANKTAP_SCOPE_EXPANDED_(name, number)
#define RANKTAP_SCOPE_EXPANDED_(name, number)    \
  const ::ranktap::Scope ranktap_scope_##number( \
      ::ranktap::detail::InternAt(name, (#name)[0], [] {}))

#endif  // RANKTAP_HPP_
