#pragma once

#include <functional>
#include <thread>

#include "core/files.hpp"
#include "core/value.hpp"

namespace weir::notebooks {

// Answers what a notebook asks of weir, on a Unix socket. Each connection has a thread, and carries
// one JSON object each way. The answer has the `value`, or the `error` and its `code`.
class Switchboard {
public:
  using Answer = std::function<Value(const Value& request, const std::stop_token& stop)>;

  // Only its owner may enter `folder`.
  Switchboard(const Path& folder, Answer answer);

  // It is short, as a socket's must be, however long the folder's is.
  [[nodiscard]] const std::string& address() const { return address_; }

private:
  void serve(const std::stop_token& stop);
  void converse(File& caller, const std::stop_token& stop) const;

  Answer answer_;
  File folder_;
  std::string address_;
  File socket_;
  std::jthread thread_;
};

}  // namespace weir::notebooks
