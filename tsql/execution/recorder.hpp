#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "tsql/binding/binder.hpp"
#include "tsql/capture_log.hpp"
#include "tsql/change_log.hpp"

namespace weir::tsql {

class TableWriter;

// Tells all that follow a table of its changes: its history, its change log, its change tables and
// its triggers.
class Recorder {
public:
  using Event = ast::Action::Kind;

  Recorder(Binder& binder, ObjectPointer table, bool fires_triggers);
  ~Recorder();

  // Whether anything has to see each row that is inserted.
  [[nodiscard]] bool follows_inserts() const {
    return !triggers_.empty() || log_ || !captures_.empty();
  }
  [[nodiscard]] bool has_trigger(Event event) const;
  // Whether an INSTEAD OF trigger takes the place of such a change.
  [[nodiscard]] bool is_replaced(Event event) const;

  // A statement fires the triggers of each kind of change that it has, even if no row changes.
  void announce(Event event, const std::vector<std::size_t>& assigned);
  // A row that is not `written` waits for its key to come free, and is logged only then.
  void record(Event event, const Row& before, const Row& after,
              const std::vector<std::size_t>& assigned, bool written);
  void log(const Row* before, const Row* after, const std::vector<std::size_t>& assigned);
  void finish();

private:
  void keep_in_history(const Row& before);

  Binder& binder_;
  Context& context_;
  ObjectPointer table_;
  std::vector<const ast::Module*> triggers_;
  std::vector<Event> replaced_;
  std::vector<Firing> firings_;
  std::optional<ChangeLog> log_;
  std::deque<CaptureLog> captures_;
  std::unique_ptr<TableWriter> history_;
};

// The INSTEAD OF trigger of a table or a view for an event, unless it is running; or null.
ObjectPointer trigger_instead_of(Context& context, const CatalogObject& target,
                                 ast::Action::Kind event);

}  // namespace weir::tsql
