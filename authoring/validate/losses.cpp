#include <algorithm>

// The losses that a definition makes certain, whatever the data. A run would fail on each.

#include "activities/activities.hpp"
#include "authoring/guess.hpp"
#include "authoring/validate/review.hpp"
#include "connectors/http/pagination.hpp"
#include "tsql/check.hpp"

namespace weir::authoring {
namespace {

// With a 0 for each computed piece. Nothing if one of those could be a statement of its own.
std::optional<std::string> text_of(const Value& sql) {
  std::string text;
  for (const Piece& piece : pieces_of(sql)) {
    if (piece.computed && (trim(text).empty() || trim(text).ends_with(';'))) return std::nullopt;
    text += piece.computed ? "0" : piece.text;
  }
  return text;
}

void check_sql(const PipelineReview& review, const Step& step) {
  for (const SqlText& sql : sql_of(step.own_json())) {
    // That one is committed with the rows.
    if (sql.text == step.settings()["sink"]["preCopyScript"]) continue;
    const auto text = text_of(sql.text);
    if (text && tsql::never_commits(*text))
      review.foresee(step, Loss::OpenTransaction, connectors::open_transaction(), sql.text.line());
    if (text && step.is("Copy") && tsql::returns_several_results(*text)) {
      review.foresee(step, Loss::ResultSetDropped,
                     {"The query returns several result sets, and a source reads only the first.",
                      "join them with UNION ALL, or copy each on its own"},
                     sql.text.line());
    }
  }
}

void check_pagination(const PipelineReview& review, const Step& step) {
  const Value& rules = step.settings()["source"]["paginationRules"];
  if (rules.object().empty()) return;
  try {
    if (!connectors::Paginator(Properties(rules), {}, "").advances_twice()) return;
  } catch (const Error&) {
    return;  // A rule is computed, or is wrong, and then the run says so.
  }
  const bool is_computed = std::ranges::any_of(rules.object(), [](const auto& rule) {
    return rule.second.string().contains('@') && !rule.second.string().starts_with('$');
  });
  if (!is_computed)
    review.foresee(step, Loss::PagesUnread, connectors::Paginator::cause_of_double_advance(),
                   rules.line());
}

void check_delete(const PipelineReview& review, const Step& step) {
  for (const char* key : {"modifiedDatetimeStart", "modifiedDatetimeEnd"}) {
    const Value& bound = step.settings()["storeSettings"][key];
    if (bound == Value(""))
      review.foresee(step, Loss::EmptyFilter, activities::empty_filter(key), bound.line());
  }
}

}  // namespace

void PipelineReview::foresee(const Step& step, Loss loss, const Cause& cause,
                             std::uint32_t line) const {
  const std::string& pipeline = outline.pipeline.name;
  const std::string& activity = step.activity.name;
  if (whole.config().losses_allowed(pipeline, activity).has(loss)) return;
  const Reporter reporter({}, {.activity = cat(pipeline, "/", activity)});
  warn(step, std::string(kind_of(loss).code),
       cat("'", activity, "' loses data in ADF, and fails here. ", cause.message),
       reporter.refusal(loss, cause).hint, line);
}

void find_losses(const PipelineReview& review) {
  for (const Step& step : review.outline.steps) {
    if (review.has_stand_in(step)) continue;
    check_sql(review, step);
    if (step.is("Copy Lookup")) check_pagination(review, step);
    if (step.is("Delete")) check_delete(review, step);
  }
}

}  // namespace weir::authoring
