#pragma once

#include <atomic>
#include <functional>
#include <stop_token>

#include "copy/layer.hpp"
#include "datasets/endpoint.hpp"
#include "datasets/services/connections.hpp"

namespace weir::copy {

// What the source and the sink of one Copy or Lookup share, across their threads.
struct Transfer {
  Connections& connections;
  std::stop_token stop;
  Reporter reporter;
  std::string activity_run_id;
  std::function<void()> on_progress = [] {};
  // Set if incompatible rows are to be skipped. It gets the fault and the row.
  std::function<void(const Error&, std::string_view)> skip_row;
  // Set if only what is new is wanted. Rows reach the sink through the second.
  using Read = std::function<void(RowSink&)>;
  std::function<bool(const SelectedFile&)> takes_file;
  std::function<void(const Read&, RowSink&)> sift;
  std::vector<Ticks> stamps;  // As TableWrite has them.

  std::atomic<std::int64_t> rows_read = 0;
  std::atomic<std::int64_t> rows_written = 0;
  std::atomic<std::int64_t> rows_committed = 0;  // What the sink keeps even if the copy fails.
  std::atomic<std::int64_t> rows_skipped = 0;
  std::atomic<std::int64_t> bytes_read = 0;
  std::atomic<std::int64_t> bytes_written = 0;
  std::atomic<std::int64_t> files_read = 0;
  std::atomic<std::int64_t> files_written = 0;
  std::atomic<std::int64_t> files_skipped = 0;
  // Bytes of files as they are scanned, which for documents is twice, and how many that will be.
  std::atomic<std::int64_t> work_done = 0;
  std::atomic<std::int64_t> work_total = 0;

  Array written;  // For each sink that has committed, from describe_written().

  void check_stop() const {
    if (stop.stop_requested()) throw interrupted();
  }
  // For a row that cannot be read: skips it if that was asked for, and otherwise throws.
  void reject(const Error& fault, std::string_view row);
};

// Gives a fault that a database reported the code and wording that ADF's Copy does.
Error as_sql_failure(Error error);

}  // namespace weir::copy
