#pragma once

#include "copy/marks.hpp"
#include "copy/plan.hpp"
#include "copy/transfer.hpp"

namespace weir::copy {

// Has one attempt at a Copy job's table take only what is new.
//
// The mark and the rows cannot commit as one. So the next mark is first stored as pending, with a
// number that the sink then commits with the rows, as a receipt. After a crash, the receipt shows
// whether the rows arrived. A sink that can take the same rows twice needs none.
class Increment {
public:
  // Waits for any other run of the table, and settles what an earlier one left pending.
  Increment(const CopyPlan& whole, Transfer& transfer);
  Increment(const Increment&) = delete;
  Increment& operator=(const Increment&) = delete;
  ~Increment();

  // What is to be copied now.
  [[nodiscard]] const CopyPlan& plan() const { return plan_; }
  // Once the source is open, and before any row is written.
  void start();
  // Once the sink has committed.
  void finish();

private:
  void settle();
  [[nodiscard]] std::optional<std::int64_t> last_receipt() const;
  void check_first_load() const;
  void prepare_sink();
  void take_changed_files();
  void take_past_watermark();
  void take_captured_changes();
  void promise(Value next);

  CopyPlan plan_;
  Transfer& transfer_;
  Mark mark_;
  Value next_;    // If it is known before the rows are read.
  Object files_;  // Each that there is now, with what shows a change to it.
};

}  // namespace weir::copy
