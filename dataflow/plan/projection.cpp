#include <algorithm>

#include "dataflow/plan/changes.hpp"
#include "dataflow/plan/steps.hpp"

// A source's projection: the names and types that the script expects of its data.
namespace weir::dataflow {
namespace {

// With drift, a declared struct keeps the fields that only the data has.
Type widened(Type declared, const Type& found) {
  for (std::size_t i = 0; declared.id == found.id && i < found.parts.size(); ++i) {
    if (const auto place = found.is(TypeId::Struct) ? declared.field(found.names[i]) : i) {
      declared.parts[*place] = widened(declared.parts[*place], found.parts[i]);
    } else {
      declared.names.push_back(found.names[i]);
      declared.parts.push_back(found.parts[i]);
    }
  }
  return declared;
}

// A declared field that the data lacks, where it has one of nearly that name.
std::optional<Cause> misnamed_field(const Type& declared, const Type& found) {
  if (declared.id != found.id) return std::nullopt;
  std::vector<std::string> unknown = found.names;
  std::erase_if(unknown, [&](const std::string& name) { return declared.field(name).has_value(); });

  for (std::size_t i = 0; i < declared.parts.size(); ++i) {
    if (const auto place = declared.is(TypeId::Struct) ? found.field(declared.names[i]) : i) {
      if (auto cause = misnamed_field(declared.parts[i], found.parts[*place])) return cause;
    } else if (const std::string near = did_you_mean(declared.names[i], unknown); !near.empty()) {
      return Cause{cat("The data lacks the field '", declared.names[i], "' of its projection."),
                   cat("correct the projection (", near, ")")};
    }
  }
  return std::nullopt;
}

// Some text, read by each of the source's formats.
std::vector<Expr> formatted_readings(const Expr& value, const Type& type,
                                     const Properties& options) {
  std::vector<Expr> readings;
  if (!value.type.is(TypeId::String)) return readings;
  if (type.is_time()) {
    for (const Value& pattern :
         options[type.is(TypeId::Date) ? "dateFormats" : "timestampFormats"].array())
      readings.push_back(convert(value, type, pattern.string()));
    // A longer pattern goes first, since a shorter would read the start of the same text.
    std::ranges::stable_sort(readings, std::greater(), [](const Expr& reading) {
      return reading.arguments.back().text.value_or("").size();
    });
  }
  if (const Array& words = options["booleanFormat"].array();
      type.is(TypeId::Boolean) && words.size() == 2) {
    for (const bool meaning : {true, false})
      readings.push_back(when(test("<=>", {value, text_literal(words[meaning ? 0 : 1].string())}),
                              truth(meaning)));
  }
  return readings;
}

// By the column's own format, or else by the source's, or else the usual way.
Expr read_as(const Expr& value, const Type& type, const std::string& format,
             const Properties& options) {
  if (!format.empty()) return convert(value, type, format);
  std::vector<Expr> readings = formatted_readings(value, type, options);
  readings.push_back(convert_by_value(value, type));
  return readings.size() == 1 ? readings[0] : operation("coalesce", type, std::move(readings));
}

// The narrowest type that holds every value of a column of text.
Type inferred(const StepCall& call, const Stream& stream, const Expr& text) {
  const auto looks_like = [&](const char* pattern) {
    return test("rlike", {text, text_literal(pattern)});
  };
  // A leading zero or plus marks a code or a telephone number, and no number would keep it.
  const Expr whole = looks_like(R"(^-?(0|[1-9]\d*)$)");
  std::vector<std::pair<Type, Expr>> candidates = {
      {boolean_type, looks_like("^(?i:true|false)$")},
      {{TypeId::Short}, whole},
      {integer_type, whole},
      {long_type, whole},
      {Type::decimal(38, 0), whole},
      {double_type, test("not", {looks_like(R"(^\s*(\+|-?0\d))")})},
      {date_type, test("not", {looks_like(":")})},
      {timestamp_type, truth(true)}};
  if (const auto least = Type::named(call.settings.options.text("preferredIntegralType"))) {
    std::erase_if(candidates, [&](const auto& candidate) {
      return candidate.first.is_whole() && candidate.first.id < least->id;
    });
  }
  Node counts{Node::Kind::Aggregate,
              {stream.node},
              {{new_column(long_type),
                operation("count", long_type, {when(test("is not blank", {text}), text)})}}};
  for (const auto& [type, shape] : candidates)
    counts.outputs.push_back(
        {new_column(long_type),
         operation("count", long_type,
                   {when(shape, read_as(text, type, "", call.settings.options))})});
  std::vector<Expr> columns;
  for (const Output& output : counts.outputs) columns.push_back(output.column);
  Engine& engine = call.compiler.environment.engine();
  const Array found =
      engine.rows(to_sql(engine.dialect(), std::make_shared<Node>(counts), columns))[0];
  const auto fits = std::find(found.begin() + 1, found.end(), found[0]);
  return found[0].integer() == 0 || fits == found.end()
             ? string_type
             : candidates[static_cast<std::size_t>(fits - found.begin() - 1)].first;
}

std::string hint_for(Loss loss, const Type& type) {
  std::string otherwise = "read it as a string and convert it in a derive";
  if (loss == Loss::ValueToNull && type.is_time())
    return "give the column its format in the projection, or " + otherwise;
  if (loss == Loss::OffsetDropped) return otherwise;
  return "give the column a type that holds them in the projection, or " + otherwise;
}

class Projector {
public:
  Projector(const StepCall& call, Scanned scanned)
      : call_(call),
        options_(call.settings.options),
        scanned_(std::move(scanned)),
        rest_(scanned_.stream.columns),
        drifts_(options_.flag("allowSchemaDrift", true)),
        infers_(options_.flag("inferDriftedColumnTypes")),
        validates_(options_.flag("validateSchema")) {}

  Stream project() {
    for (const Syntax& declared : call_.clause("output")) add_declared(declared);
    const std::vector<std::string> unknown = unknown_names();
    const bool has_data = !scanned_.stream.columns.empty();
    if (validates_ && has_data && !missing_.empty()) {
      throw Error(
          "DataFlowSchemaMismatch",
          cat("The data lacks the column '", columns_[missing_[0]].name, "' of its projection."),
          did_you_mean(columns_[missing_[0]].name, unknown));
    }
    for (Column& column : rest_) add_undeclared(column);

    Stream stream = scanned_.stream;
    compute(stream, columns_);
    if (has_data) suspect_missing(unknown);
    hand_over_checks();
    stream.columns = std::move(columns_);
    return stream;
  }

private:
  [[nodiscard]] Type shape_of(const std::string& name) const {
    const auto shape = scanned_.shapes.find(name);
    if (shape == scanned_.shapes.end()) return {};
    return infers_ ? shape->second : as_text(shape->second);
  }

  std::vector<Column>::iterator find(const std::string& name) {
    auto found = std::ranges::find(rest_, name, &Column::name);
    if (found == rest_.end()) {
      found = std::ranges::find_if(
          rest_, [&](const Column& column) { return iequals(trim(column.name), trim(name)); });
    }
    if (found == rest_.end() && scanned_.by_position)
      found = std::ranges::find(rest_, true, &Column::drifted);
    return found;
  }

  void add_declared(const Syntax& declared) {
    if (declared.kind != Syntax::Kind::Declaration)
      invalid("A projection lists its columns as: name as type.");
    const auto found = find(declared.text);
    if (found == rest_.end()) {
      missing_.push_back(columns_.size());
      columns_.push_back(call_.column(declared.text, literal(declared.type)));
      return;
    }

    const Expr stored = found->value;
    const Type type = drifts_ ? widened(declared.type, shape_of(found->name)) : declared.type;
    if (validates_ && !scanned_.is_text && common_type(stored.type, type) != type) {
      throw Error("DataFlowSchemaMismatch", cat("The column '", declared.text, "' is of type ",
                                                stored.type.text(), ", not ", type.text(), "."));
    }
    const std::string format =
        declared.items.empty() ? ""
                               : call_.binder(scanned_.stream).constant(declared.items[0]).string();
    columns_.push_back(call_.column(declared.text, read_as(stored, type, format, options_)));
    note_changes(stored, !format.empty());
    const Type shape = shape_of(found->name);
    if (auto cause = misnamed_field(declared.type, shape.is_nested() ? shape : stored.type))
      misnamed_.emplace_back(columns_.size() - 1, std::move(*cause));
    rest_.erase(found);
  }

  void add_undeclared(Column& column) {
    if (column.drifted && !drifts_ && validates_) {
      throw Error("DataFlowSchemaMismatch",
                  cat("The data has a column '", column.name, "' that is not in the projection."));
    }
    if (column.drifted && !drifts_) return;

    const Expr stored = column.value;
    if (scanned_.shapes.contains(column.name)) {
      column.value = read_as(stored, shape_of(column.name), "", options_);
    } else if (column.drifted && infers_ && scanned_.is_text) {
      column.value = read_as(stored, inferred(call_, scanned_.stream, stored), "", options_);
    }
    column.stream = call_.step.name;
    columns_.push_back(column);
    if (infers_) note_changes(stored, false);
  }

  // Of the column that was added last.
  void note_changes(const Expr& stored, bool has_own_format) {
    const Column& column = columns_.back();
    const Type& type = column.value.type;
    const std::vector<Expr> readings = formatted_readings(stored, type, options_);
    for (auto [loss, condition] : changes_between(stored, column.value, has_own_format)) {
      // What one of the source's formats reads has been read as was asked.
      for (const Expr& reading : readings)
        condition = test("&&", {condition, test("not", {test("is not null", {reading})})});
      audits_.emplace_back(columns_.size() - 1, Audit{.rows = scanned_.stream.node,
                                                      .condition = condition,
                                                      .noun = "value",
                                                      .fate = fate_of(loss, column.name, type),
                                                      .example = stored,
                                                      .loss = loss,
                                                      .hint = hint_for(loss, type)});
    }
  }

  [[nodiscard]] std::vector<std::string> unknown_names() const {
    std::vector<std::string> names;
    for (const Column& column : rest_) {
      if (column.drifted) names.push_back(column.name);
    }
    return names;
  }

  void suspect_missing(const std::vector<std::string>& unknown) const {
    Environment& environment = call_.compiler.environment;
    for (const std::size_t place : missing_) {
      const Column& column = columns_[place];
      const std::string problem = cat("lacks the column '", column.name, "' of its projection");
      // Documents may leave out what they have no value for. Only beside a member that the
      // projection does not know may it have been renamed.
      if (!scanned_.shapes.empty() && unknown.empty()) {
        environment.warn(Notice::ColumnAllNull, cat("The source '", call_.step.name, "' ", problem,
                                                    ", and gives NULL there."));
        continue;
      }
      const std::string near = did_you_mean(column.name, unknown);
      const Cause cause{cat("The data ", problem, unknown.empty() ? "" : ", and has ",
                            abbreviate(join(unknown, ", "), 200), "."),
                        cat("correct the projection", near.empty() ? "" : " (" + near + ")",
                            ", or read a column that may be absent with byName()")};
      environment.suspect({Loss::ColumnMissing, column.value,
                           [cause] { return std::optional(cause); }, call_.step.name});
    }
  }

  void hand_over_checks() {
    for (auto& [place, audit] : audits_) {
      audit.column = columns_[place].value;
      scanned_.audits.push_back(std::move(audit));
    }
    for (Audit& audit : scanned_.audits) {
      audit.step = call_.step.name;
      audit.describe_position = scanned_.describe_position;
      for (std::size_t i = 0; audit.describe_position && i < 2; ++i)
        audit.position.push_back(scanned_.stream.order[i].arguments[0]);
      call_.compiler.audits.push_back(std::move(audit));
    }
    for (const auto& [place, cause] : misnamed_) {
      scanned_.suspicions.push_back(
          {Loss::ColumnMissing, columns_[place].value, [cause] { return std::optional(cause); }});
    }
    for (Suspicion& suspicion : scanned_.suspicions) {
      suspicion.step = call_.step.name;
      call_.compiler.environment.suspect(std::move(suspicion));
    }
  }

  const StepCall& call_;
  const Properties& options_;
  Scanned scanned_;
  std::vector<Column> rest_;  // Those of the data that nothing has been declared for yet.
  bool drifts_;
  bool infers_;
  bool validates_;
  std::vector<Column> columns_;
  std::vector<std::size_t> missing_;                     // Places among `columns_`,
  std::vector<std::pair<std::size_t, Audit>> audits_;    // as are these,
  std::vector<std::pair<std::size_t, Cause>> misnamed_;  // and these.
};

}  // namespace

Stream project(const StepCall& call, Scanned scanned) {
  return Projector(call, std::move(scanned)).project();
}

}  // namespace weir::dataflow
