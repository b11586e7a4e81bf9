// ranktap's C++ API, for C++11 and later.

#ifndef RANKTAP_HPP_
#define RANKTAP_HPP_

#include <ranktap.h>

#include <string>
#include <type_traits>

// Times the rest of the enclosing block as a region. A literal name is looked up only once; any
// other `const char*` or std::string is looked up each time.
#define RANKTAP_SCOPE(name) RANKTAP_SCOPE_NUMBERED_(name, __COUNTER__)

namespace ranktap {

// A region that lasts as long as the object.
class Scope {
 public:
  explicit Scope(const ranktap_name* name) noexcept : name_(name) { ranktap_begin_interned(name); }
  explicit Scope(const char* name) noexcept : Scope(ranktap_intern(name)) {}
  explicit Scope(const std::string& name) noexcept : Scope(name.c_str()) {}
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() {
    if (name_ != nullptr) ranktap_end_interned(name_);
  }

 private:
  const ranktap_name* name_;
};

namespace detail {

inline const ranktap_name* Intern(const char* name) { return ranktap_intern(name); }
inline const ranktap_name* Intern(const std::string& name) { return ranktap_intern(name.c_str()); }

// `Site` is a lambda's type, and so gives each use of the macro a variable of its own.
template <class Name, class Site>
const ranktap_name* InternAt(const Name& name, char first_character, Site /*site*/) {
  if (!std::is_array<Name>::value || first_character != '"') return Intern(name);
  static const ranktap_name* const interned = Intern(name);
  return interned;
}

}  // namespace detail
}  // namespace ranktap

#define RANKTAP_SCOPE_NUMBERED_(name, number) RANKTAP_SCOPE_EXPANDED_(name, number)
#define RANKTAP_SCOPE_EXPANDED_(name, number)    \
  const ::ranktap::Scope ranktap_scope_##number( \
      ::ranktap::detail::InternAt(name, (#name)[0], [] {}))

#endif  // RANKTAP_HPP_
