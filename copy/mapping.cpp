#include "copy/mapping.hpp"

#include <algorithm>
#include <ranges>

#include "connectors/rows/workers.hpp"
#include "core/unicode.hpp"

namespace weir::copy {
namespace {

// People save a header in any letter case, and with spaces around its names.
bool is_same_name(std::string_view a, std::string_view b) {
  a = trim(a);
  b = trim(b);
  if (iequals(a, b)) return true;
  return !std::ranges::all_of(a, is_ascii) && unicode_lower(a) == unicode_lower(b);
}

std::string label_of(const Column& column) {
  return column.path.empty() ? column.name : join(column.path, ".");
}

std::string first_of(const std::string& preferred, const std::string& otherwise) {
  return preferred.empty() ? otherwise : preferred;
}

std::string format_for(const Column& column, const Conversion& conversion) {
  if (column.kind == Kind::TimeSpan) return conversion.time_span_format;
  if (column.kind == Kind::DateTimeOffset) return conversion.offset_format;
  if (!is_one_of(column.sql_type, "date")) return conversion.date_time_format;
  return first_of(conversion.date_format, conversion.date_time_format);
}

// A source of one column is most often a file whose first line was misread.
std::string hint_for_absent(const std::string& name, const Schema& schema) {
  const std::string only = schema.size() == 1 ? schema[0].name : "";
  if (only.contains(name) && only.find_first_of(",;|\t") != only.npos)
    return "the whole header was read as one column: check the dataset's columnDelimiter";
  if (only.contains(' ')) {
    return cat(
        "its only column is '", abbreviate(only, 60),
        "'. If that is a title above the header, set skipLineCount in the source's formatSettings");
  }
  return suggest(name, names_of(schema));
}

}  // namespace

// Takes the rows that were held back.
class Mapper::Release final : public RowSink {
public:
  explicit Release(Mapper& mapper) : mapper_(mapper) {}

  void begin(const Schema& schema) override { mapper_.routes_ = mapper_.routes_for(schema); }
  bool write(const Batch& batch) override { return mapper_.convert_and_write(batch); }

private:
  Mapper& mapper_;
};

Mapper::Mapper(Transfer& transfer, const Translator& translator, bool shaped, const Target& target,
               RowSink& next)
    : transfer_(transfer), translator_(translator), shaped_(shaped), target_(target), next_(next) {}

// The column of that very name, or else the only one that differs from it in case or spaces.
std::optional<std::size_t> Mapper::place_of(const std::string& name, const Schema& schema,
                                            std::string_view owner) const {
  auto found = std::ranges::find(schema, name, &Column::name);
  if (found != schema.end()) return static_cast<std::size_t>(found - schema.begin());

  const auto is_like = [&](const Column& column) { return is_same_name(column.name, name); };
  if (std::ranges::count_if(schema, is_like) != 1) return std::nullopt;
  found = std::ranges::find_if(schema, is_like);
  if (trim(name) != found->name) {
    transfer_.reporter.warn(
        Notice::NameMatchedLoosely,
        cat("'", name, "' was taken for the column '", found->name, "' of ", owner,
            ". ADF would fail, since letter case and spaces count there."));
  }
  return static_cast<std::size_t>(found - schema.begin());
}

std::size_t Mapper::input_for(const MappedColumn& side, const Schema& schema) const {
  if (!side.path) {
    const std::size_t ordinal = side.ordinal;
    if (ordinal <= schema.size()) return ordinal - 1;
    throw Error("UserErrorInvalidColumnMappingColumnNotFound",
                cat("The mapping reads column ", ordinal, ", and the source has ",
                    counted(std::ssize(schema), "column"), "."),
                schema.size() == 1 ? "check the dataset's columnDelimiter" : "");
  }

  const std::string name = side.path->leaf();
  if (const auto place = place_of(name, schema, "the source")) return *place;
  throw Error("UserErrorInvalidColumnMappingColumnNotFound",
              cat("The mapping reads the column '", name, "', which the source does not have."),
              hint_for_absent(name, schema));
}

// A mapping's own format and culture come before the translator's.
Conventions Mapper::conventions_for(const Route& route, const Column& to) const {
  const Conversion& general = translator_.conversion;
  const auto& [source, sink] = route.mapping;
  const bool writes = to.kind == Kind::String;

  // Text is read by the source's side of the mapping, and written by the sink's. The source's
  // serves for writing too if it has a type that the value had already.
  const bool source_serves = !writes || (source.type && route.steps.empty());
  const auto own = [&](std::optional<std::string> MappedColumn::* setting) {
    const std::string from_source = source_serves ? (source.*setting).value_or("") : "";
    if (writes) return (sink.*setting).value_or(from_source);
    return (source.*setting).value_or((sink.*setting).value_or(""));
  };

  const Column& typed = writes ? route.output : to;
  const bool is_date = is_one_of(typed.sql_type, "date");
  std::string format = first_of(own(&MappedColumn::format), format_for(typed, general));
  // ADF gives a date a time of day, for which a short column of text has no room.
  constexpr int length_with_time = 27;
  if (format.empty() && writes && is_date && to.length > 0 && to.length < length_with_time)
    format = "yyyy-MM-dd";

  return {.forbids_truncation = !general.allows_truncation.value_or(true),
          .boolean_as_number = general.boolean_as_number,
          .format = std::move(format),
          .culture = Culture::named(first_of(own(&MappedColumn::culture), general.culture)),
          .keeps_scale = target_.is_text && !source.has_scale && !sink.has_scale};
}

void Mapper::convert_to(Route& route, Column to) const {
  if (same_type(route.output, to)) return;
  to.name = route.output.name;
  to.path = route.output.path;
  route.steps.emplace_back(route.output, to, conventions_for(route, to), transfer_.reporter);
  route.output = std::move(to);
}

// ADF converts a value to its column's type itself, and not by the rules of the database.
void Mapper::fit_to_target(Route& route) const {
  if (target_.is_text && route.output.kind < Kind::String) {
    const Conventions conventions = conventions_for(route, Column());
    route.writes_digits = route.output.kind == Kind::Decimal && conventions.keeps_scale &&
                          conventions.format.empty() && conventions.culture.name.empty();
    if (conventions.boolean_as_number || !conventions.format.empty() ||
        (conventions.keeps_scale && route.output.kind == Kind::Decimal) ||
        !conventions.culture.name.empty())
      convert_to(route, {.bare = true});
  }
  const Schema& columns = target_.columns;
  if (columns.empty()) return;

  if (const MappedColumn& sink = route.mapping.sink; sink.ordinal > 0 && !sink.path) {
    if (sink.ordinal > columns.size()) {
      throw Error("InvalidSetting",
                  cat("The mapping writes the ordinal ", sink.ordinal,
                      ", and the sink's table has ", counted(std::ssize(columns), "column"), "."));
    }
    route.output.name = columns[sink.ordinal - 1].name;
  }

  const std::string& name = route.output.name;
  const auto place = place_of(name, columns, "the sink's table");
  if (!place) {
    throw Error("UserErrorInvalidColumnName", cat("The sink's table has no column '", name, "'."),
                suggest(name, names_of(columns)));
  }
  const Column& column = columns[*place];
  if (converts(route.output.kind, column.kind)) convert_to(route, column);
  route.output.name = column.name;
}

void Mapper::find_unguided_step(Route& route, Kind input) {
  const auto step = std::ranges::find_if_not(route.steps, is_textual, &Converter::target);
  if (!is_textual(input) || step == route.steps.end()) return;
  const Kind kind = step->target();
  const bool reads_numbers = kind > Kind::Boolean && kind <= Kind::Decimal;
  const bool reads_dates = (kind == Kind::DateTime || kind == Kind::DateTimeOffset) &&
                           step->conventions().format.empty();
  if ((reads_numbers || reads_dates) && step->conventions().culture.name.empty())
    route.unguided_step = static_cast<std::size_t>(step - route.steps.begin());
}

Mapper::Route Mapper::route_for(const Translator::Mapping& mapping, std::size_t position,
                                const Schema& schema) const {
  const std::size_t input = shaped_ ? position : input_for(mapping.source, schema);
  Route route{input, schema[input], mapping};

  for (const MappedColumn* side : {&mapping.source, &mapping.sink}) {
    if (side->type && (side->type->kind != route.output.kind || side->has_scale))
      convert_to(route, *side->type);
  }
  route.output.is_day = mapping.sink.type && mapping.sink.type->is_day;
  if (translator_.writes_nested_as_text && route.output.kind == Kind::Json)
    convert_to(route, {.kind = Kind::String});
  if (!mapping.sink.path) return route;

  const JsonPath& path = *mapping.sink.path;
  route.output.name = path.leaf();
  if (path.steps.size() == 1) return route;
  for (const auto& step : path.steps) route.output.path.push_back(std::get<std::string>(step));
  return route;
}

std::vector<Mapper::Route> Mapper::aligned(std::vector<Route> routes) const {
  for (Route& route : routes) {
    const auto place = place_of(route.output.name, *output_, "the first file");
    if (place) route.output.name = (*output_)[*place].name;
  }

  std::vector<Route> ordered;
  for (const Column& column : *output_) {
    const auto found = std::ranges::find_if(routes, [&](const Route& route) {
      return route.output.name == column.name && route.output.path == column.path;
    });
    if (found == routes.end()) {
      transfer_.reporter.warn(Notice::ColumnAllNull,
                              cat("A file lacks the column '", column.name,
                                  "' that the first has, so it is NULL in that file's rows."));
      ordered.push_back({std::nullopt, column});
      continue;
    }
    const Kind kind = found->output.kind;
    if (kind != column.kind && column.kind != Kind::String &&
        !(is_integer(kind) && is_integer(column.kind))) {
      transfer_.reporter.warn(
          Notice::TypesDiffer,
          cat("The column '", column.name, "' is ", kind_name(column.kind),
              " in the first file and ", kind_name(kind),
              " in a later one, whose values were converted. Give it a type in the mappings."));
    }
    convert_to(ordered.emplace_back(std::move(*found)), column);
    routes.erase(found);
  }
  if (routes.empty()) return ordered;
  throw Error(
      "UserErrorInvalidColumnName",
      cat("It has the column '", routes[0].output.name, "', which the first file does not."),
      "list the columns to copy in the mappings");
}

std::vector<Mapper::Route> Mapper::routes_for(const Schema& schema) {
  std::vector<Route> routes;
  if (schema.empty() && !shaped_) return routes;  // A file with nothing in it.
  for (const Translator::Mapping& mapping : translator_.mappings)
    routes.push_back(route_for(mapping, routes.size(), schema));
  for (std::size_t i = 0; i < schema.size() && translator_.mappings.empty(); ++i)
    routes.push_back({i, schema[i]});
  for (Route& route : routes) fit_to_target(route);

  if (output_) {
    routes = aligned(std::move(routes));
  } else {
    begin_output(routes);
  }
  for (Route& route : routes) {
    if (route.input) find_unguided_step(route, schema[*route.input].kind);
  }
  return routes;
}

void Mapper::begin_output(const std::vector<Route>& routes) {
  output_.emplace();
  for (const Route& route : routes) {
    const auto same_place = [&](const Column& other) {
      return other.name == route.output.name && other.path == route.output.path;
    };
    if (std::ranges::any_of(*output_, same_place)) {
      throw Error("UserErrorDuplicateColumnName",
                  cat("Two columns are to be written as '", route.output.name, "'."),
                  "if the source has it in two letter cases, list it once in the mappings");
    }
    output_->push_back(route.output);
  }
  next_.begin(*output_);
}

void Mapper::begin(const Schema& schema) {
  std::vector<Route> routes = routes_for(schema);
  doubts_.begin_file();
  for (const Route& route : routes) {
    if (!route.unguided_step) continue;
    const bool reads_dates = is_temporal(route.steps[*route.unguided_step].target());
    doubts_.watch(route.input.value(), label_of(route.output),
                  reads_dates ? Spelling::Subject::Dates : Spelling::Subject::Numbers);
  }

  if (held_) {
    held_->begin(schema);
  } else {
    routes_ = std::move(routes);
  }
}

Cell Mapper::convert(Route& route, const Batch& batch, std::int64_t row) const {
  Cell cell = route.input ? batch.columns[*route.input][row] : Cell();
  try {
    for (Converter& step : route.steps) cell = step(cell);
  } catch (Error& fault) {
    if (!shaped_ && !batch.file.empty() && !batch.lines.empty())
      fault = in_column(fault, *route.input + 1);
    throw batch.placed(fault, row);
  }
  return cell;
}

std::vector<std::int64_t> Mapper::compatible_rows(const Batch& batch) {
  if (!transfer_.skip_row) return {std::from_range, std::views::iota(std::int64_t{0}, batch.rows)};

  std::vector<std::int64_t> rows;
  for (std::int64_t row = 0; row < batch.rows; ++row) {
    try {
      for (Route& route : routes_) convert(route, batch, row);
      rows.push_back(row);
    } catch (const Error& fault) {
      transfer_.skip_row(fault, batch.row_text(row));
    }
  }
  return rows;
}

bool Mapper::write(const Batch& batch) {
  transfer_.rows_read += batch.rows;
  doubts_.observe(batch);
  if (doubts_.has_open()) {
    if (!held_) held_ = std::make_unique<Spool>(transfer_);
    return held_->write(batch);
  }
  release();
  return convert_and_write(batch);
}

void Mapper::release() {
  Release rows(*this);
  if (const auto held = std::move(held_)) held->replay(rows);
}

bool Mapper::convert_and_write(const Batch& batch) {
  for (const Flaw& flaw : batch.flaws) {
    if (std::ranges::contains(routes_, flaw.column, &Route::input))
      batch.report(flaw, transfer_.reporter);
  }
  for (Route& route : routes_) {
    if (route.unguided_step && doubts_.spelling_of(label_of(route.output)).is_european())
      route.steps[*route.unguided_step].read_as(Spelling::european());
  }

  const std::vector<std::int64_t> rows = compatible_rows(batch);
  Batch mapped{.rows = std::ssize(rows), .file = batch.file};
  for (std::size_t i = 0; i < rows.size() && !batch.lines.empty(); ++i)
    mapped.lines.push_back(batch.lines[static_cast<std::size_t>(rows[i])]);
  mapped.columns.resize(routes_.size());
  std::vector<std::size_t> changed;
  for (std::size_t i = 0; i < routes_.size(); ++i) {
    const Route& route = routes_[i];
    if (route.input && route.steps.empty() && mapped.rows == batch.rows) {
      mapped.columns[i] = batch.columns[*route.input];
    } else {
      changed.push_back(i);
    }
  }
  share_out(changed.size(), [&](std::size_t number) {
    Route& route = routes_[changed[number]];
    ColumnBuilder builder(route.output);
    if (route.input && route.steps.size() == 1 && mapped.rows == batch.rows) {
      for (std::int64_t row = 0; row < batch.rows;) {
        row = route.steps[0].add_plain(batch.columns[*route.input], row, batch.rows, builder);
        if (row < batch.rows) builder.add(convert(route, batch, row++));
      }
    } else {
      for (const std::int64_t row : rows) builder.add(convert(route, batch, row));
    }
    mapped.columns[changed[number]] = builder.finish();
  });
  return rows.empty() || next_.write(mapped);
}

void Mapper::reject(const Error& fault, std::string_view row) { transfer_.reject(fault, row); }

std::vector<std::optional<std::size_t>> Mapper::plain_inputs() const {
  std::vector<std::optional<std::size_t>> inputs;
  for (const Route& route : routes_)
    inputs.push_back(route.steps.size() == (route.writes_digits ? 1U : 0U) ? route.input
                                                                           : std::nullopt);
  return inputs;
}

void Mapper::finish() {
  doubts_.conclude();
  release();
  if (!output_) next_.begin({});
}

}  // namespace weir::copy
