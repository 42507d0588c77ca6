#include <algorithm>
#include <functional>

#include "core/override.hpp"
#include "dataflow/plan/functions.hpp"

// Functions of arrays and maps.
namespace weir::dataflow {
namespace {

bool mentions(const Syntax& syntax, const std::string& variable) {
  return (syntax.kind == Syntax::Kind::Variable && syntax.text == variable) ||
         std::ranges::any_of(syntax.items,
                             [&](const Syntax& item) { return mentions(item, variable); });
}

// Inside another such function, #item is the outer one's if the inner goes by #item_2.
Expr body_of(const Call& call, std::size_t index,
             const std::vector<std::pair<std::string, Expr>>& given) {
  Binder& binder = call.binder;
  const Override variables(binder.variables, binder.variables);
  const Override depth(binder.lambda_depth, binder.lambda_depth + 1);
  for (const auto& [name, value] : given) {
    const std::string numbered = cat(name, "_", binder.lambda_depth);
    if (binder.lambda_depth == 1 || !mentions(call.items[index], numbered))
      binder.variables[name] = value;
    binder.variables[numbered] = value;
  }
  return call.value(index);
}

Expr each_item(const Call& call) {
  const Expr items = call.as('a', 0);
  const Expr item = new_column(items.type.parts[0]);
  const Expr index = new_column(long_type);
  const Expr body = body_of(call, 1, {{"#item", item}, {"#index", convert(index, integer_type)}});
  if (call.is("map mapIndex"))
    return operation("map", Type::array_of(body.type), {items, lambda({item, index}, body)});
  Expr kept =
      operation("filter", items.type, {items, lambda({item, index}, convert(body, boolean_type))});
  if (call.is("find")) return operation("at", item.type, {kept, number(1)});
  return call.is("filter") ? kept : test(">", {operation("size", integer_type, {kept}), number(0)});
}

Expr reduce(const Call& call) {
  const Expr items = call.as('a', 0);
  const Expr item = new_column(items.type.parts[0]);
  std::vector<Expr> start = {call.value(1)};
  start.push_back(body_of(call, 2, {{"#acc", start[0]}, {"#item", item}}));
  const Type type = unify(start);
  // The running value and the items go in one list, so each is a pair of which half is used.
  const auto pair = [](const Expr& so_far, const Expr& next) {
    return make_struct({"acc", "item"}, {so_far, next});
  };
  const Expr first = pair(start[0], literal(item.type));
  const Expr before = new_column(first.type);
  const Expr next = new_column(first.type);
  const Expr step = convert(
      body_of(call, 2, {{"#acc", field_of(before, "acc")}, {"#item", field_of(next, "item")}}),
      type);
  const Expr pairs = operation("map", Type::array_of(first.type),
                               {items, lambda({item}, pair(literal(type), item))});
  const Expr result = operation(
      "reduce", first.type, {pairs, lambda({before, next}, pair(step, literal(item.type))), first});
  return body_of(call, 3, {{"#result", field_of(result, "acc")}});
}

Expr element(const Call& call) {
  const Expr owner = call.value(0);
  if (owner.type.is(TypeId::Map))
    return operation("map value", owner.type.parts[1],
                     {owner, convert(call.value(1), owner.type.parts[0])});
  const Expr items = call.as('a', 0);
  return operation("at", items.type.parts[0], {items, call.as('i', 1)});
}

Expr is_in(const Call& call) {
  const Expr items = call.as('a', 0);
  std::vector<Expr> sides = {literal(items.type.parts[0]), call.value(1)};
  make_comparable(sides);
  return test("in", {convert(items, Type::array_of(sides[0].type)), sides[1]});
}

Expr array(const Call& call) {
  std::vector<Expr> items = call.values();
  const auto is_column_like = [&](const Expr& item) {
    return !item.type.is_nested() && !common_type(item.type, items[0].type);
  };
  if (std::ranges::any_of(items, is_column_like)) return listed(std::move(items));
  const Type type = Type::array_of(unify(items));
  return operation("array", type, std::move(items));
}

Expr size(const Call& call) {
  const Expr value = call.value(0);
  return value.type.is(TypeId::Map) ? operation("map size", integer_type, {value})
                                    : operation("size", integer_type, {call.as('a', 0)});
}

Expr key_values(const Call& call) {
  const std::vector<Expr> lists = {call.as('a', 0), call.as('a', 1)};
  return operation("keyValues",
                   {.id = TypeId::Map, .parts = {lists[0].type.parts[0], lists[1].type.parts[0]}},
                   lists);
}

Expr map_over(const Expr& items, const std::function<Expr(const Expr&, const Expr&)>& body_for) {
  const Expr item = new_column(items.type.parts[0]);
  const Expr index = new_column(long_type);
  const Expr body = body_for(item, convert(index, integer_type));
  return operation("map", Type::array_of(body.type), {items, lambda({item, index}, body)});
}

Expr map_if(const Call& call) {
  const Expr pairs = map_over(call.as('a', 0), [](const Expr& item, const Expr& index) {
    return make_struct({"item", "index"}, {item, index});
  });
  const auto bound = [&](std::size_t argument, const Expr& pair) {
    return body_of(call, argument,
                   {{"#item", field_of(pair, "item")}, {"#index", field_of(pair, "index")}});
  };
  const Expr pair = new_column(pairs.type.parts[0]);
  const Expr kept = operation("filter", pairs.type,
                              {pairs, lambda({pair}, convert(bound(1, pair), boolean_type))});
  return map_over(kept, [&](const Expr& one, const Expr&) { return bound(2, one); });
}

Expr map_loop(const Call& call) {
  const Expr numbers = operation("count to", Type::array_of(integer_type), {call.as('i', 0)});
  return map_over(numbers, [&](const Expr& number, const Expr&) {
    return body_of(call, 1, {{"#index", number}});
  });
}

// Whether it is compare(f(#item1), f(#item2)), and if so f of this item.
std::optional<Expr> sort_key_of(const Call& call, const Expr& item) {
  const Syntax& order = call.items[1];
  if (!order.is_call("compare") || order.items.size() != 2 || mentions(order.items[0], "#item2") ||
      mentions(order.items[1], "#item1"))
    return std::nullopt;
  const Call sides{call.binder, call.name, order.items};
  Expr key = body_of(sides, 0, {{"#item1", item}});
  return key == body_of(sides, 1, {{"#item2", item}}) ? std::optional(key) : std::nullopt;
}

// How many items come before this one. Those that the comparison does not part keep their order.
Expr rank_of(const Call& call, const Expr& items, const Expr& item, const Expr& index) {
  const auto compared = [&](const Expr& first, const Expr& second) {
    return operation(
        "coalesce", double_type,
        {convert(body_of(call, 1, {{"#item1", first}, {"#item2", second}}), double_type),
         convert(number(0), double_type)});
  };
  const Expr other = new_column(item.type);
  const Expr place = new_column(long_type);
  const Expr lead = arithmetic('-', compared(other, item), compared(item, other));
  const Expr is_before =
      when(test("<", {place, index}), test("<=", {lead, number(0)}), test("<", {lead, number(0)}));
  return operation("size", integer_type,
                   {operation("filter", items.type, {items, lambda({other, place}, is_before)})});
}

Expr sorted(const Call& call) {
  const Expr items = call.as('a', 0);
  const Expr keys = map_over(items, [&](const Expr& item, const Expr& index) {
    const auto own = sort_key_of(call, item);
    const Expr key = own ? *own : rank_of(call, items, item, index);
    return make_struct({"present", "key", "index"}, {test("is not null", {key}), key, index});
  });
  return map_over(operation("sort", keys.type, {keys}), [&](const Expr& key, const Expr&) {
    return operation("at", items.type.parts[0], {items, field_of(key, "index")});
  });
}

Expr map_part(const Expr& map, std::size_t side) {
  return operation(side == 0 ? "map keys" : "map values", Type::array_of(map.type.parts[side]),
                   {map});
}

Expr associate(const Call& call) {
  if (call.items.size() % 2 != 0) invalid("associate takes keys and values in turn.");
  if (call.has(0))
    return call.binder.bind({Syntax::Kind::Map, call.items[0].offset, "", call.items});
  const Expr none = operation("array", Type::array_of(string_type));
  return operation("keyValues", {.id = TypeId::Map, .parts = {string_type, string_type}},
                   {none, none});
}

Expr each_entry(const Call& call) {
  const Expr map = call.as('m', 0);
  const Expr keys = map_part(map, 0);
  Expr results = map_over(keys, [&](const Expr& key, const Expr& index) {
    const Expr value = operation("at", map.type.parts[1], {map_part(map, 1), index});
    return body_of(call, 1, {{"#key", key}, {"#value", value}});
  });
  if (call.is("mapAssociation")) return results;
  return operation("keyValues",
                   {.id = TypeId::Map, .parts = {map.type.parts[0], results.type.parts[0]}},
                   {keys, results});
}

Expr flatten(const Call& call) {
  std::vector<Expr> arrays = call.values();
  bool is_deep = false;
  if (arrays.size() > 1 && arrays.back().type.is(TypeId::Boolean)) {
    is_deep = call.binder.constant(arrays.back()).boolean();
    arrays.pop_back();
  }

  Expr all;
  for (Expr& items : arrays) {
    if (items.type.is(TypeId::Null)) items = literal(Type::array_of(string_type));
    if (!items.type.is(TypeId::Array))
      invalid(cat("flatten takes arrays, not a value of type ", items.type.text(), "."));
    for (bool more = true; more && items.type.parts[0].is(TypeId::Array); more = is_deep)
      items = operation("flatten", items.type.parts[0], {items});
    all = all == Expr() ? items : arithmetic('+', all, items);
  }
  return all;
}

Expr unfold(const Call& call) {
  Expr items = call.value(0);
  if (!items.type.is(TypeId::Array)) return items;
  if (!call.binder.unfolded || call.binder.lambda_depth > 0)
    invalid_here("unfold belongs in a derive, and not inside a function of an array's items.");
  return call.binder.unfolded->emplace_back(new_column(items.type.parts[0]), items).column;
}

// A bit set is an array of longs. A long's highest bit is its sign.
#define BIT(place) \
  "iif(" place " % 64 == 63, -9223372036854775807L - 1L, toLong(power(2, " place " % 64)))"

constexpr Function table[] = {
    {"array", "?_+", 0, array},
    {"at", "__", 0, element},
    {"in", "a_", 0, is_in},
    {"size", "_", 0, size},
    {"slice", "ai?i", '='},
    {"distinct", "a", '='},
    {"flatten", "a+", 0, flatten},
    {"unfold", "_", 0, unfold},
    {"map mapIndex filter find contains", "a_", 0, each_item},
    {"mapIf", "a__", 0, map_if},
    {"mapLoop", "i_", 0, map_loop},
    {"reduce", "a___", 0, reduce},
    {"sort", "a_", 0, sorted},
    {.names = "union", .takes = "aa", .body = "distinct(i1 + i2)"},
    {.names = "intersect",
     .takes = "aa",
     .body = "distinct(filter(i1, iifNull(in(i2, #item), contains(i2, isNull(#item_2)))))"},
    {.names = "except",
     .takes = "aa",
     .body = "distinct(filter(i1, !iifNull(in(i2, #item), contains(i2, isNull(#item_2)))))"},

    {"keyValues", "aa", 0, key_values},
    {"associate", "?_+", 0, associate},
    {"mapAssociation reassociate", "m_", 0, each_entry},
    {"keys values", "m", 0,
     [](const Call& call) { return map_part(call.as('m', 0), call.is("keys") ? 0 : 1); }},

    {.names = "toBitSet", .takes = "a", .body = "setBitSet([0L], i1)"},
    {.names = "setBitSet",
     .takes = "aa",
     .body = "mapLoop(reduce(i2, size(i1), greatest(#acc, toInteger(#item / 64) + 1), #result), "
             "reduce(filter(i2, #item >= 0 && toInteger(#item / 64) + 1 == #index_1), "
             "toLong(iifNull(i1[#index_1], 0L)), #acc | " BIT("#item") ", #result))"},
    {.names = "isBitSet",
     .takes = "ai",
     .body = "i2 >= 0 && (iifNull(i1[toInteger(i2 / 64) + 1], 0L) & " BIT("i2") ") != 0"},
};

}  // namespace

std::span<const Function> collection_functions() { return table; }

}  // namespace weir::dataflow
