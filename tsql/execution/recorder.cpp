#include "tsql/execution/recorder.hpp"

#include <algorithm>
#include <iterator>

#include "tsql/execution/table_writer.hpp"
#include "tsql/values/temporal.hpp"

namespace weir::tsql {

ObjectPointer trigger_instead_of(Context& context, const CatalogObject& target,
                                 ast::Action::Kind event) {
  for (const ObjectPointer& trigger : context.catalog_of(target).triggers()) {
    if (trigger->parent_id != target.id || !trigger->enabled) continue;
    const ast::Module& module = context.module(*trigger);
    const auto runs_it = [&](const Frame& frame) {
      return frame.firing && frame.procedure->sql() == trigger->sql();
    };
    if (module.runs_instead && std::ranges::contains(module.events, event) &&
        std::ranges::none_of(context.frames, runs_it))
      return trigger;
  }
  return nullptr;
}

Recorder::Recorder(Binder& binder, ObjectPointer table, bool fires_triggers)
    : binder_(binder), context_(binder.context), table_(std::move(table)) {
  if (table_->temporary) return;
  for (const ObjectPointer& trigger : context_.catalog_of(*table_).triggers()) {
    if (fires_triggers && trigger->parent_id == table_->id && trigger->enabled)
      triggers_.push_back(&context_.module(*trigger));
  }
  for (const Event event : {Event::Insert, Event::Update, Event::Delete}) {
    if (!triggers_.empty() && trigger_instead_of(context_, *table_, event))
      replaced_.push_back(event);
  }

  if (table_->tracking != Tracking::Off) log_.emplace(context_, table_);
  for (const Capture& capture : table_->captures) captures_.emplace_back(context_, table_, capture);
}

Recorder::~Recorder() = default;

bool Recorder::has_trigger(Event event) const {
  return std::ranges::any_of(triggers_, [&](const ast::Module* trigger) {
    return std::ranges::contains(trigger->events, event);
  });
}

bool Recorder::is_replaced(Event event) const { return std::ranges::contains(replaced_, event); }

void Recorder::announce(Event event, const std::vector<std::size_t>& assigned) {
  if (triggers_.empty()) return;
  if (!std::ranges::contains(firings_, event, &Firing::event)) {
    for (const ast::Module* trigger : triggers_) {
      if (trigger->refusal && std::ranges::contains(trigger->events, event))
        refuse(
            cat(trigger->refusal->feature, ", which a trigger on ", table_->full_name(), " needs"));
    }
    Firing& firing = firings_.emplace_back(
        Firing{.table = table_, .event = event, .is_instead = is_replaced(event)});
    for (std::size_t i = 0; event == Event::Insert && i < table_->columns.size(); ++i)
      firing.assigned.push_back(i);
  }

  auto& known = std::ranges::find(firings_, event, &Firing::event)->assigned;
  for (const std::size_t column : assigned) {
    if (!std::ranges::contains(known, column)) known.push_back(column);
  }
}

void Recorder::record(Event event, const Row& before, const Row& after,
                      const std::vector<std::size_t>& assigned, bool written) {
  const bool was = event != Event::Insert;
  const bool is = event != Event::Delete;
  if (!is_replaced(event)) {
    log(was ? &before : nullptr, is && written ? &after : nullptr, assigned);
    if (was && table_->parent_id != 0) keep_in_history(before);
  }

  if (triggers_.empty()) return;
  announce(event, assigned);
  Firing& firing = *std::ranges::find(firings_, event, &Firing::event);
  if (was) firing.deleted.push_back(before);
  if (is) firing.inserted.push_back(after);
}

void Recorder::log(const Row* before, const Row* after, const std::vector<std::size_t>& assigned) {
  if (log_) log_->record(before, after, assigned);
  for (CaptureLog& capture : captures_) capture.record(before, after);
}

void Recorder::keep_in_history(const Row& before) {
  if (!history_)
    history_ = std::make_unique<TableWriter>(
        binder_, context_.catalog_of(*table_).find(table_->parent_id), "INSERT");
  Assignments all;
  Row past = before;
  for (std::size_t i = 0; i < past.size(); ++i) {
    const Column& column = table_->columns[i];
    all.push_back({i, column.type});
    if (column.generated == ast::Generated::RowEnd)
      past[i] = fit_temporal({context_.transaction_time}, column.type).value();
  }
  history_->insert(all, past);
}

void Recorder::finish() {
  if (history_) history_->finish();
  std::ranges::sort(firings_, {}, &Firing::event);
  std::ranges::move(firings_, std::back_inserter(context_.firings));
}

}  // namespace weir::tsql
