#include "copy/doubts.hpp"

#include <algorithm>

#include "connectors/rows/cells.hpp"
#include "core/text.hpp"

namespace weir::copy {

void Doubts::watch(std::size_t input, const std::string& name, Spelling::Subject subject) {
  watched_.emplace_back(input, &columns_.try_emplace(name, Spelling(subject)).first->second);
}

const Spelling& Doubts::spelling_of(const std::string& name) const {
  return columns_.at(name).spelling;
}

void Doubts::observe(const Batch& batch) {
  for (const auto& [input, column] : watched_) {
    const Batch::Values& values = batch.columns[input];
    const auto [bytes, offsets] = values.texts();
    for (std::int64_t row = 0; row < batch.rows; ++row) {
      std::string_view text(bytes + offsets[row], bytes + offsets[row + 1]);
      if (text.empty()) continue;
      // JSON's own numbers are written in no culture, and its text has quotes around it.
      if (values.kind == Kind::Json)
        text = text.starts_with('"') ? text.substr(1, text.size() - 2) : "";
      const auto keep_in = [&](std::optional<Batch>& first) {
        if (first) return;
        first = batch.slice(row, 1);
        first->columns = {first->columns[input]};
      };
      if (column->spelling.observe(text)) keep_in(column->doubtful);
      if (column->spelling.has_read_point()) keep_in(column->pointed);
    }
  }
}

bool Doubts::has_open() const {
  return std::ranges::any_of(columns_, [](const auto& entry) {
    const Watched& column = entry.second;
    return (column.doubtful || column.pointed) && column.spelling.is_open();
  });
}

void Doubts::conclude() const {
  const bool has_decimal_commas = std::ranges::any_of(columns_, [](const auto& entry) {
    const Spelling& spelling = entry.second.spelling;
    return spelling.subject() == Spelling::Subject::Numbers && spelling.is_european();
  });
  for (const auto& [name, column] : columns_) {
    const bool has_dates = column.spelling.subject() == Spelling::Subject::Dates;
    if (column.spelling.is_european()) {
      reporter_.warn(Notice::SpellingInferred,
                     cat("The values of '", name, "' were read with ",
                         has_dates ? "the day first" : "a decimal comma",
                         ", as some of them show. ADF would fail on them or misread them: set "
                         "culture in typeConversionSettings."));
    }
    // Beside decimal commas that do not settle its column, 1.500 is as likely to be 1500.
    const auto& doubtful =
        column.doubtful || !has_decimal_commas ? column.doubtful : column.pointed;
    if (!doubtful || column.spelling.is_settled()) continue;

    const Batch& row = *doubtful;
    const std::string sample = sample_of(cell_text(row.columns[0][0], row.columns[0].kind));
    const Cause cause{
        cat("The value ", sample, " of '", name, "' can be read with ",
            has_dates ? "its day or its month first"
                      : "its separator as a decimal point or between thousands",
            ", and the rest of the column does not say which."),
        has_dates ? "set dateTimeFormat (dd/MM/yyyy, say) or culture in typeConversionSettings"
                  : "set culture (de-DE or en-US, say) in typeConversionSettings",
        sample, row.lines.empty() ? 0 : row.lines[0]};
    row.report({has_dates ? Loss::AmbiguousDate : Loss::AmbiguousNumber, cause}, reporter_);
  }
}

}  // namespace weir::copy
