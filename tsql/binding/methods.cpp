#include <algorithm>
#include <optional>

#include <ranges>
#include "tsql/binding/functions.hpp"
#include "tsql/values/bytes.hpp"
#include "tsql/values/hierarchy.hpp"
#include "tsql/values/spatial.hpp"

// The methods of hierarchyid, geography and geometry. Their names respect case.
namespace weir::tsql {
namespace {

using ast::Expression;

const Type hierarchy_type = Type::of(TypeId::HierarchyId);

Hierarchy path_in(const Datum& value) { return Hierarchy::decode(as_string(value)); }

// Whether the call is of this method, with this many arguments, the target included.
bool is_call(const FunctionCall& call, std::string_view name, std::size_t count) {
  if (call.name != name) return false;
  if (call.arguments.size() != count)
    raise(174, cat("The ", name, " function has the wrong number of arguments."));
  return true;
}

Datum ancestor(Arguments a) {
  Hierarchy path = path_in(a[0]);
  if (as_integer(a[1]) < 0) raise(6522, "GetAncestor takes a number that is not negative.");
  if (as_integer(a[1]) > std::ssize(path.levels)) return {};
  path.levels.resize(path.levels.size() - static_cast<std::size_t>(as_integer(a[1])));
  return path.bytes();
}

Datum descendant(Arguments a) {
  if (is_null(a[0])) return {};
  const auto given = [](const Datum& value) {
    return is_null(value) ? std::nullopt : std::optional(path_in(value));
  };
  const auto before = given(a[1]);
  const auto after = given(a[2]);
  return path_in(a[0])
      .child_between(before ? &*before : nullptr, after ? &*after : nullptr)
      .bytes();
}

Datum reparented(Arguments a) {
  const Hierarchy path = path_in(a[0]);
  const Hierarchy old_root = path_in(a[1]);
  if (!path.descends_from(old_root))
    raise(6522, "GetReparentedValue failed, because the old root is not an ancestor.");
  Hierarchy moved = path_in(a[2]);
  moved.levels.insert(moved.levels.end(), path.levels.begin() + std::ssize(old_root.levels),
                      path.levels.end());
  return moved.bytes();
}

std::optional<Typed> hierarchy_method(FunctionCall& call) {
  if (is_call(call, "GetLevel", 1))
    return call.gives(Type::of(TypeId::SmallInt),
                      [](Arguments a) { return std::int64_t{std::ssize(path_in(a[0]).levels)}; });
  if (is_call(call, "GetAncestor", 2)) return call.takes("_i").gives(hierarchy_type, ancestor);

  for (Typed& argument : call.arguments) argument = call.binder.converted(argument, hierarchy_type);
  if (is_call(call, "IsDescendantOf", 2))
    return call.gives(Type::of(TypeId::Bit), [](Arguments a) {
      return std::int64_t{path_in(a[0]).descends_from(path_in(a[1]))};
    });
  if (is_call(call, "GetReparentedValue", 3)) return call.gives(hierarchy_type, reparented);
  if (is_call(call, "GetDescendant", 3))
    return call.binder.apply(call.name, hierarchy_type, call.arguments, descendant,
                             Binder::Nulls::AreSeen);
  return std::nullopt;
}

std::optional<Typed> spatial_method(FunctionCall& call) {
  const TypeId type = call.type(0).id;
  if (is_call(call, "STAsText", 1)) return call.binder.cast(call.arguments[0], text_type(true));
  if (is_call(call, "STGeometryType", 1))
    return call.gives(text_type(true, 4000), [type](Arguments a) {
      return std::string(Shape::decode(as_string(a[0]), type).kind_name());
    });
  if (is_call(call, "STSrid", 1))
    return call.gives(Type::of(TypeId::Int), [](Arguments a) {
      return std::int64_t{ByteReader(as_string(a[0]), 6522).number<std::int32_t>()};
    });

  const bool is_x = is_call(call, type == TypeId::Geography ? "Long" : "STX", 1);
  if (!is_x && !is_call(call, type == TypeId::Geography ? "Lat" : "STY", 1)) return std::nullopt;
  return call.gives(Type::of(TypeId::Float), [type, is_x](Arguments a) -> Datum {
    const Shape shape = Shape::decode(as_string(a[0]), type);
    if (shape.kind != Shape::Kind::Point || shape.figures.empty() || shape.figures[0].empty())
      return {};
    return is_x ? shape.figures[0][0].x : shape.figures[0][0].y;
  });
}

std::optional<Typed> static_method(FunctionCall& call, const Type& type) {
  if (!type.is_clr()) return std::nullopt;
  if (is_call(call, "Parse", 1)) return call.binder.cast(call.takes("t").arguments[0], type);
  if (type == hierarchy_type)
    return is_call(call, "GetRoot", 0) ? std::optional(call.binder.constant(type, ""))
                                       : std::nullopt;

  const auto stored = [type](const Shape& shape, const Datum& system) {
    return shape.bytes(type.id, static_cast<std::int32_t>(as_integer(system)));
  };
  if (is_call(call, "Point", 3)) {
    return call.takes("ffi").gives(type, [type, stored](Arguments a) {
      const bool latitude_leads = type.id == TypeId::Geography;
      return stored({Shape::Kind::Point,
                     {{Shape::Point{as_double(a[latitude_leads ? 1 : 0]),
                                    as_double(a[latitude_leads ? 0 : 1])}}}},
                    a[2]);
    });
  }
  if (is_call(call, "STGeomFromText", 2) || is_call(call, "STPointFromText", 2))
    return call.takes("ti").gives(
        type, [stored](Arguments a) { return stored(Shape::from_text(as_string(a[0])), a[1]); });
  if (!is_call(call, "STGeomFromWKB", 2)) return std::nullopt;
  call.arguments[0] = call.binder.converted(call.arguments[0], Type::of(TypeId::VarBinary));
  return call.takes("_i").gives(
      type, [stored](Arguments a) { return stored(Shape::from_binary(as_string(a[0])), a[1]); });
}

}  // namespace

Typed bind_method(Binder& binder, const Expression& call, Scope& scope) {
  FunctionCall bound{binder, call.text};
  if (const std::string& owner = call.qualifier.object; !owner.empty()) {
    bound.arguments = binder.values(call.arguments, scope);
    if (auto made = static_method(bound, Type::named(owner, {}, 1))) return std::move(*made);
    refuse(cat("the method ", owner, "::", call.text, "()"));
  }

  bound.arguments = {binder.value_or_node(call.arguments[0], scope)};
  const Type type = bound.type(0);
  if (type.id == TypeId::Xml) return bind_xml_method(binder, call, bound.arguments[0], scope);
  if (iequals(call.text, "WRITE") || type.id == TypeId::Json)
    refuse(cat("the method ", call.text, "()"));
  if (!type.is_clr()) raise(258, cat("Cannot call methods on ", type.name(), "."));

  for (const Expression& argument : call.arguments | std::views::drop(1))
    bound.arguments.push_back(binder.value(argument, scope));
  if (is_call(bound, "ToString", 1))
    return binder.cast(bound.arguments[0], text_type(true, type.is_spatial() ? max_length : 4000));
  if (auto result = type.is_spatial() ? spatial_method(bound) : hierarchy_method(bound))
    return std::move(*result);
  refuse(cat("the method ", call.text, "() of ", type.name()));
}

std::optional<Typed> bind_as_method(Binder& binder, const Expression& reference, Scope& scope) {
  const ast::Name& name = reference.qualifier;
  const bool has_brackets = reference.kind == Expression::Kind::Function;
  const Expression target{.kind = Expression::Kind::Column,
                          .offset = reference.offset,
                          .text = has_brackets ? name.schema : name.object,
                          .qualifier = {.object = has_brackets ? name.database : name.schema}};
  const NamedValue* column = binder.find_column(target, scope);
  if (!column || !column->value.type.is_clr()) return std::nullopt;

  Expression call{Expression::Kind::Method,
                  reference.offset,
                  has_brackets ? name.object : reference.text,
                  {target}};
  call.arguments.append_range(reference.arguments);
  return bind_method(binder, call, scope);
}

}  // namespace weir::tsql
