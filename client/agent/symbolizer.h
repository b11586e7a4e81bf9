#pragma once

#include <map>
#include <memory>
#include <string>

#include "ranktap/v1/model.pb.h"

struct Dwfl;
struct Dwfl_Module;

namespace ranktap::agent {

// Finds where in the source a call site is. It reads local files only, never the network.
class Symbolizer {
 public:
  // Fills in what can be known of the site at `source.offset()` in `module`.
  void Resolve(const std::string& module, v1::Source& source);

 private:
  struct Module {
    std::shared_ptr<Dwfl> session;
    Dwfl_Module* module = nullptr;
  };

  // Each stays open, so that a program that is rebuilt while it runs keeps its lines.
  std::map<std::string, Module> modules_;
};

}  // namespace ranktap::agent
