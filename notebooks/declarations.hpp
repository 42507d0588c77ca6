#pragma once

#include <map>
#include <set>
#include <string>

namespace weir::notebooks {

// What notebooks set up that outlives a run, as far as it can be read without running them. It is
// often made once, by a notebook that no pipeline calls.
struct Declarations {
  using Addresses = std::map<std::string, std::set<std::string>>;

  Addresses mounts;   // By mount point.
  Addresses schemas;  // By name, as Spark has it. An address that only a run knows is empty.
  // The names that notebooks give beside the ids of their default lakehouses.
  std::map<std::string, std::string> lakehouses;

  void read(std::string_view code);
};

}  // namespace weir::notebooks
