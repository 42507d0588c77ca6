#pragma once

#include "core/sqlite.hpp"
#include "core/text.hpp"
#include "core/timestamp.hpp"
#include "core/value.hpp"

namespace weir::engine {

enum class FiringStatus : std::uint8_t { Waiting, Running, Succeeded, Failed, Cancelled, Missed };

std::string_view status_name(FiringStatus status);

// One slot, window or event of a trigger: a trigger run, to ADF.
struct Firing {
  // As `due`, this says that someone asked for it to fire again. It does, even if its trigger is
  // stopped.
  static constexpr Ticks by_hand = -1;

  std::string id;
  std::string trigger;
  std::string key;  // No two of a trigger have the same.
  std::string type;
  FiringStatus status = FiringStatus::Waiting;
  std::string message;
  Ticks scheduled = 0;
  Ticks due = 0;
  std::optional<Ticks> window_start;
  std::optional<Ticks> window_end;
  std::optional<Ticks> blocked_since;
  std::int64_t attempts = 0;
  Value outputs = Object();   // Of trigger().
  Value runs = Object();      // Their ids, by pipeline.
  std::int64_t sequence = 0;  // Grows with each one that is stored.

  // What came of it. A slot or an event has succeeded once its runs have started, whatever they do.
  std::string outcome;

  // ADF has a status of its own for a window that waits for another trigger's.
  [[nodiscard]] std::string_view shown_status() const;
};

// The firings of every trigger.
class Firings {
public:
  explicit Firings(sqlite::Connection& store) : store_(store) {}

  // Gives it an id. False, with nothing added, if its key is taken.
  bool add(Firing& firing, Ticks now);
  void update(const Firing& firing, Ticks now);
  void cancel_waiting(const std::string& trigger, std::string_view message);

  // Has every one with that status fire again, and gives how many there are.
  std::int64_t repeat_all(const std::string& trigger, FiringStatus status, Ticks now);
  // A window whose run did not succeed has done so once a rerun of that has. It looks at the runs
  // from that sequence number on.
  void settle_rerun_windows(std::int64_t from_run, Ticks now);

  std::optional<Firing> find(std::string_view id);
  std::optional<Firing> latest(const std::string& trigger);
  // Newest first, from before that sequence number. An empty `outcome` takes all.
  std::vector<Firing> list(const std::string& trigger, std::string_view outcome,
                           std::int64_t before, std::int64_t limit);
  // The oldest that are waiting and due.
  std::vector<Firing> waiting(const std::string& trigger, Ticks now, std::int64_t limit,
                              std::int64_t offset = 0);

  // Whether a window that overlaps the span has yet to succeed.
  bool owes_window(const std::string& trigger, Ticks from, Ticks to);
  std::vector<std::string> triggers_with_waiting();
  // For each trigger, how many of its firings have a run that has not ended.
  NameMap<std::int64_t> count_running();
  // By the status that each shows.
  NameMap<std::int64_t> count(const std::string& trigger);

private:
  sqlite::Connection& store_;
};

}  // namespace weir::engine
