#include "client/mpi/uncaught.h"

#include <cstdio>
#include <cstring>
#include <utility>

#include "client/mpi/modules.h"
#include "client/record/process.h"

namespace ranktap::mpi::script {
namespace {

using Object = void*;
using Listener = void(bool);

constinit Listener* listener = nullptr;

// Calls a function of Python's stable ABI.
template <class Result = Object, class... Arguments>
Result Python(const char* function, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(GlobalDefinition(function))(arguments...);
}

// Owns a reference. One that is null, after an error, gives nulls in turn.
class Reference {
 public:
  explicit Reference(Object object) : object_(object) {
    if (object_ == nullptr) Python<void>("PyErr_Clear");
  }
  Reference(const Reference&) = delete;
  ~Reference() { Python<void>("Py_DecRef", object_); }

  static Reference InSys(const char* name) {
    Object borrowed = Python("PySys_GetObject", name);
    Python<void>("Py_IncRef", borrowed);
    return Reference(borrowed);
  }

  void Swap(Reference&& other) { std::swap(object_, other.object_); }
  Object get() const { return object_; }
  bool IsSomething() const {
    return object_ != nullptr && object_ != GlobalDefinition("_Py_NoneStruct");
  }
  Reference operator[](const char* name) const {
    return Reference(IsSomething() ? Python("PyObject_GetAttrString", object_, name) : nullptr);
  }
  // It lasts as long as the object.
  const char* Text() const {
    const char* text =
        IsSomething() ? Python<const char*>("PyUnicode_AsUTF8AndSize", object_, Object()) : nullptr;
    Python<void>("PyErr_Clear");
    return text == nullptr ? "?" : text;
  }

 private:
  Object object_;
};

// Python has left the exception in `sys` by the time that it runs these.
Object AtExit(Object /*self*/, Object /*arguments*/) {
  listener(false);
  Reference innermost = Reference::InSys("last_traceback");
  // Tools such as pytest leave one there that they have caught, and so that has a caller.
  if (record::Arena* arena = record::ThisArena(); arena != nullptr && innermost.IsSomething() &&
                                                  !innermost["tb_frame"]["f_back"].IsSomething()) {
    while (innermost["tb_next"].IsSomething()) innermost.Swap(innermost["tb_next"]);
    const Reference code = innermost["tb_frame"]["f_code"];
    const Reference line(Python("PyObject_Str", innermost["tb_lineno"].get()));
    char* text = arena->header().uncaught_exception;
    std::snprintf(text, sizeof arena->header().uncaught_exception, "%.60s at %.80s:%.10s %.80s",
                  Reference::InSys("last_type")["__name__"].Text(),
                  basename(code["co_filename"].Text()), line.Text(), code["co_name"].Text());
    arena->header().has_uncaught_exception = true;
  }
  return Python("PyBool_FromLong", 0L);
}

struct Method {
  const char* name;
  Object (*function)(Object, Object);
  int flags;
  const char* description;
};

// The import runs Python, and so perhaps a signal's handler, whose exception must go on its way.
int Register(void* /*unused*/) {
  constexpr int kTakesNoArguments = 4;
  static constinit Method method = {"ranktap", AtExit, kTakesNoArguments, nullptr};
  Object module = Python("PyImport_ImportModule", "atexit");
  if (module == nullptr &&
      Python<int>("PyErr_ExceptionMatches",
                  *static_cast<Object*>(GlobalDefinition("PyExc_ImportError"))) == 0)
    return -1;
  const Reference add = Reference(module)["register"];
  const Reference function(Python("PyCFunction_NewEx", &method, Object(), Object()));
  const auto call =
      reinterpret_cast<Object (*)(Object, ...)>(GlobalDefinition("PyObject_CallFunctionObjArgs"));
  if (add.IsSomething() && function.IsSomething() &&
      Reference(call(add.get(), function.get(), Object())).IsSomething())
    listener(true);
  return 0;
}

}  // namespace

void WatchForExit(void (*tell)(bool is_running)) {
  listener = tell;
  Python<int>("Py_AddPendingCall", &Register, Object());
}

}  // namespace ranktap::mpi::script
