#include "dataflow/plan/changes.hpp"

#include "core/text.hpp"
#include "dataflow/plan/conversions.hpp"

namespace weir::dataflow {
namespace {

using enum TypeId;

Expr looks_like(const Expr& text, std::string_view pattern) {
  return test("rlike", {text, text_literal(pattern)});
}

Expr both(Expr a, Expr b) { return test("&&", {std::move(a), std::move(b)}); }

Expr cast(const Expr& value, const Type& to) { return operation("cast", to, {value}); }

void add(Changes& changes, Loss loss, const Expr& condition) {
  const auto [known, is_new] = changes.try_emplace(loss, condition);
  if (!is_new) known->second = test("||", {known->second, condition});
}

// Of 0.0120E5, that is 12.
Expr significant_digits(const Expr& text) {
  const auto without = [](const Expr& whole, const char* pattern) {
    return operation("regexReplace", string_type, {whole, text_literal(pattern), text_literal("")});
  };
  return without(without(text, "[eE].*$|[^0-9]"), "^0+|0+$");
}

// A real number holds some digits if it prints as them again, however many it is printed with.
Expr real_lacks_digits(const Expr& text, const Expr& real) {
  const bool is_single = real.type.is(Float);
  const Expr wide = cast(real, double_type);
  const auto printed = [&](const char* format) {
    return operation("printf", string_type, {text_literal(format), wide});
  };
  Expr differs = truth(true);
  for (const Expr& form : {cast(real, string_type), cast(wide, string_type),
                           printed(is_single ? "%.8e" : "%.16e"), printed("%.18e")})
    differs = both(differs, test("!=", {significant_digits(text), significant_digits(form)}));

  const Expr is_long =
      test(">", {operation("length", integer_type, {text}), number(is_single ? 6 : 15)});
  const Expr has_vanished = test("==", {wide, number(0)});
  const Expr is_highest = test("==", {wide, literal(double_type, "Infinity")});
  const Expr is_lowest = test("==", {wide, literal(double_type, "-Infinity")});
  return when(
      test("||", {test("||", {is_long, has_vanished}), test("||", {is_highest, is_lowest})}),
      differs, truth(false));
}

Expr exact_lacks_digits(const Expr& text, const Expr& exact) {
  const int scale = exact.type.is(Decimal) ? exact.type.scale : 0;
  Expr has_more_places = looks_like(text, cat(R"(\.\d{)", scale, R"(}\d*[1-9]\d*\s*$)"));
  if (!exact.type.is(Decimal)) return has_more_places;
  const Expr differs =
      test("!=", {convert(text, double_type), convert(cast(exact, string_type), double_type)});
  return when(looks_like(text, "[eE]"), differs, has_more_places);
}

void add_for_number(Changes& changes, const Expr& before, const Expr& after) {
  const Type& from = before.type;
  const Type& to = after.type;
  const Type held = from.as_decimal();
  const auto lacks_if = [&](const Expr& condition) {
    add(changes, Loss::DigitsCut, both(test("is not null", {after}), condition));
  };

  if (to.is(Boolean)) {
    const Expr wide = cast(before, double_type);
    lacks_if(both(test("!=", {wide, number(0)}), test("!=", {wide, number(1)})));
  } else if (to.id >= Float) {
    const bool is_held =
        from.is(Float) || (held.is(Decimal) && held.precision <= (to.is(Float) ? 6 : 15));
    if (!is_held) lacks_if(real_lacks_digits(cast(before, string_type), after));
  } else if (from.id >= Float) {
    const Expr back = to.is_whole() ? operation("truncate", from, {before})
                                    : convert(cast(after, string_type), from);
    lacks_if(test("!=", {back, before}));
  } else if (held.scale > to.scale) {
    lacks_if(exact_lacks_digits(cast(before, string_type), after));
  }
}

void add_for_text(Changes& changes, const Expr& text, const Expr& after, bool has_format) {
  const Type& to = after.type;
  const auto add_if = [&](Loss loss, const Expr& condition) {
    add(changes, loss, both(condition, test("is not null", {after})));
  };
  if (to.is_number()) {
    add_if(Loss::DigitsCut, to.id >= Float
                                ? both(looks_like(text, R"(\d)"), real_lacks_digits(text, after))
                                : exact_lacks_digits(text, after));
  }
  if (has_format) return;

  if (to.is(Date))
    add_if(Loss::TimeCut, looks_like(text, R"(^\s*\d{4}-\d\d?-\d\d?[ T].*[^0:. +ZUTCGM-])"));
  if (to.is(Timestamp)) {
    add_if(Loss::TimeCut, looks_like(text, R"(:\d\d\.\d{6}\d*[1-9])"));
    add_if(Loss::OffsetDropped, looks_like(text, R"(:\d\d(\.\d+)? *(GMT|UTC)?[+-][0:]*[1-9])"));
    add_if(Loss::OffsetDropped, both(looks_like(text, R"(:\d\d(\.\d+)? *[A-Za-z][A-Za-z_/]+)"),
                                     test("not", {looks_like(text, "(?i)UTC|GMT|[AP]M$")})));
  }
}

// The changes to any of an array's items.
void add_for_items(Changes& changes, const Expr& items,
                   const std::function<Changes(const Expr&)>& of_item) {
  const Expr item = new_column(items.type.parts[0]);
  for (const auto& [loss, condition] : of_item(item)) {
    const Expr changed = operation("filter", items.type, {items, lambda({item}, condition)});
    add(changes, loss, test(">", {operation("size", integer_type, {changed}), number(0)}));
  }
}

Changes changes_to(const Expr& value, const Type& to) {
  return changes_between(value, convert(value, to));
}

Changes changes_inside(const Expr& value, const Type& to) {
  Changes changes;
  if (to.is(Array))
    add_for_items(changes, value, [&](const Expr& item) { return changes_to(item, to.parts[0]); });
  if (to.is(Map) && value.type.is(Map)) {
    add_for_items(changes, operation("map values", Type::array_of(value.type.parts[1]), {value}),
                  [&](const Expr& item) { return changes_to(item, to.parts[1]); });
  }
  for (std::size_t i = 0; to.is(Struct) && i < to.parts.size(); ++i) {
    if (!value.type.field(to.names[i])) continue;
    for (const auto& [loss, condition] : changes_to(field_of(value, to.names[i]), to.parts[i]))
      add(changes, loss, condition);
  }
  return changes;
}

// JSON is taken apart one level at a time, so that a part of the wrong shape is still there to see.
void add_for_json(Changes& changes, const Expr& text, const Type& to) {
  Type level = to;
  for (Type& part : level.parts) part = string_type;
  const Expr once = operation("array", Type::array_of(level), {from_json(text, level)});
  add_for_items(changes, once, [&](const Expr& parts) { return changes_inside(parts, to); });
}

// As in 1.5E+2. With so few digits, the way through a double is exact.
Expr whole_with_exponent(const Expr& text, const Type& to) {
  const Expr real = convert(text, double_type);
  const Expr is_short = looks_like(text, R"(^\s*[+-]?\d(\.\d{1,14})?[eE]\+?0*(\d|1[0-4])\s*$)");
  const Expr is_whole = test("==", {operation("truncate", double_type, {real}), real});
  return when(both(is_short, is_whole), operation("try cast", to, {real}));
}

}  // namespace

Expr convert_by_value(const Expr& value, const Type& to) {
  // DuckDB refuses the largest decimals that fit when it narrows a scale itself.
  if (value.type.is(Decimal) && to.is(Decimal) && value.type.scale > to.scale)
    return convert(cast(value, string_type), to);
  if (!value.type.is(String) || (!to.is_number() && !to.is(Boolean))) return convert(value, to);

  const bool wants_flag = to.is(Boolean);
  const Expr is_true = looks_like(value, wants_flag ? R"(^\s*1\.0*\s*$)" : R"(^\s*(?i:true)\s*$)");
  const Expr is_false =
      looks_like(value, wants_flag ? R"(^\s*0\.0*\s*$)" : R"(^\s*(?i:false)\s*$)");
  std::vector<Expr> readings = {convert(value, to), when(is_true, convert(number(1), to),
                                                         when(is_false, convert(number(0), to)))};
  if (to.is_whole()) readings.push_back(whole_with_exponent(value, to));
  return operation("coalesce", to, std::move(readings));
}

Changes changes_between(const Expr& before, const Expr& after, bool has_format) {
  const Type& from = before.type;
  const Type& to = after.type;
  Changes changes;
  if (from == to) return changes;
  if (may_lose(from, to)) add(changes, Loss::ValueToNull, was_lost(before, after));

  if (from.is(String) && to.is_nested()) {
    add_for_json(changes, before, to);
  } else if (from.is(String)) {
    add_for_text(changes, before, after, has_format);
  } else if (from.is_number() && (to.is_number() || to.is(Boolean))) {
    add_for_number(changes, before, after);
  } else if (from.is(Timestamp) && to.is(Date)) {
    add(changes, Loss::TimeCut, test("!=", {cast(after, from), before}));
  } else if (from.is_nested() && from.id == to.id) {
    changes = changes_inside(before, to);
  }
  return changes;
}

std::string fate_of(Loss loss, const std::string& column, const Type& to) {
  const std::string type = abbreviate(to.text());
  const std::string subject = column.empty() ? "" : cat("of '", column, "' ");
  if (loss == Loss::ValueToNull) return cat(subject, "cannot be converted to ", type);
  if (loss == Loss::OffsetDropped) return cat(subject, "would lose an offset as ", type);
  return cat(subject, "would lose ", loss == Loss::TimeCut ? "a part of the time" : "digits",
             " as ", type);
}

}  // namespace weir::dataflow
