#include "cli/progress.hpp"

#include <condition_variable>

#include "core/log.hpp"

namespace weir::cli {
namespace {

using logging::Level;

// The tree redraws itself, and so would wipe out the lines of the debug level.
bool can_draw_tree() {
  return err().is_live() && logging::is_enabled(Level::Info) && !logging::is_enabled(Level::Debug);
}

}  // namespace

// One thread does all the writing, so that a slow terminal or pipe never holds a run up.
Progress::Progress(Clock clock) : clock_(clock), is_live_(can_draw_tree()) {
  painter_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex idle;
    std::unique_lock lock(idle);
    while (!stop.stop_requested()) {
      std::condition_variable_any().wait_for(
          lock, stop, std::chrono::milliseconds(is_live_ ? 100 : 20), [] { return false; });
      if (!stop.stop_requested()) draw(false);
    }
  });
}

Progress::~Progress() {
  painter_.request_stop();
  painter_.join();
  draw(true);
}

void Progress::on_run(const engine::RunRecord& run) {
  if (!logging::is_enabled(Level::Info)) return;

  const std::scoped_lock lock(mutex_);
  tree_.add(run);
  if (run.parent_id || run.end || std::exchange(root_status_, run.status) == run.status) return;

  const std::string_view verb = run.status == engine::Status::Queued ? "is queued" : "started";
  pending_ += cat(err().paint(run.pipeline, Colour::Bold), " ", verb, ": run ", run.id, "\n");
}

void Progress::on_waiting_for_room(const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  pending_ += cat("Waiting for room on the disk. ", reason, "\n");
}

void Progress::on_activity(const engine::ActivityRecord& activity) {
  if (!logging::is_enabled(Level::Info)) return;

  const std::scoped_lock lock(mutex_);
  tree_.add(activity);
  // These end as they start, so a line for each would only double the log.
  const bool instant = is_one_of(activity.type, "SetVariable AppendVariable Filter Fail");
  if (is_live_ || (instant && !activity.end)) return;

  std::vector<std::string> notes;
  if (activity.end && activity.status < engine::Status::Skipped)
    notes.push_back(format_duration(*activity.end - activity.start));
  if (const auto rows = rows_of(activity)) notes.push_back(counted(*rows, "row"));
  if (activity.attempt > 0) notes.push_back(cat("retry ", activity.attempt));
  if (activity.stand_in) notes.emplace_back("stand-in");
  if (!activity.checkpoint["reusedFrom"].is_null()) notes.emplace_back("reused");
  pending_ +=
      cat("  ",
          padded(activity.end ? std::string(engine::status_name(activity.status)) : "Started", 11),
          one_line(tree_.label(activity), 400),
          notes.empty() ? "" : cat(" (", join(notes, ", "), ")"), "\n");
}

void Progress::on_progress(const engine::ActivityRecord& activity,
                           const engine::Progress& progress) {
  if (!logging::is_enabled(Level::Info)) return;

  const std::scoped_lock lock(mutex_);
  if (is_live_) return tree_.set_progress(activity, progress);
  const Ticks now = clock_.now();
  if (now - std::max(last_progress_line_, activity.start) < 5 * ticks_per_second) return;
  last_progress_line_ = now;
  pending_ += cat("  ", padded("Running", 11), one_line(tree_.label(activity), 400), " (",
                  describe(progress, now - activity.start), ")\n");
}

void Progress::draw(bool last) {
  std::unique_lock lock(mutex_);
  std::string text = std::exchange(pending_, {});
  if (is_live_) {
    const auto [columns, rows] = err().columns_and_rows();
    std::vector<std::string> lines =
        tree_.lines(err(), clock_.now(), last ? std::string::npos : columns);
    // The cursor cannot go back up past the top of the screen.
    if (!last && lines.size() >= rows)
      lines.erase(lines.begin(), lines.end() - static_cast<std::ptrdiff_t>(rows - 1));
    text = cat("\r", drawn_ > 0 ? cat("\x1b[", drawn_, "A") : "", "\x1b[J", text);
    for (const std::string& line : lines) text += line + "\n";
    drawn_ = lines.size();
  }
  lock.unlock();

  // Only warnings have gathered if the rest is not wanted.
  if (!text.empty()) logging::show(Level::Warning, text);
}

}  // namespace weir::cli
