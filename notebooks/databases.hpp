#pragma once

#include <map>
#include <mutex>

#include "datasets/services/connections.hpp"

namespace weir::notebooks {

// Serves embedded databases to one notebook's JDBC connections, which end when this does.
class Databases {
public:
  Databases(datasets::Connections& connections, Reporter reporter);
  Databases(const Databases&) = delete;
  Databases& operator=(const Databases&) = delete;
  ~Databases();

  // The `address`, `user` and `password` to use in place of those. Safe to call from any thread.
  Object reach(const std::string& server, const std::string& database);

private:
  struct Served;
  [[nodiscard]] datasets::Service find(const std::string& server,
                                       const std::string& database) const;

  datasets::Connections& connections_;
  Reporter reporter_;
  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, std::unique_ptr<Served>> served_;
};

}  // namespace weir::notebooks
