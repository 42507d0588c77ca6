#include "tsql/values/spatial.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "core/text.hpp"
#include "tsql/values/bytes.hpp"

namespace weir::tsql {
namespace {

using Kind = Shape::Kind;

constexpr int invalid_shape = 6522;
constexpr int deepest = 32;
constexpr std::array<std::string_view, 7> kind_names = {
    "Point",           "LineString",   "Polygon",           "MultiPoint",
    "MultiLineString", "MultiPolygon", "GeometryCollection"};

// The flags of the stored form.
constexpr unsigned has_heights_or_measures = 0x03;
constexpr unsigned is_valid = 0x04;
constexpr unsigned is_one_point = 0x08;
constexpr unsigned is_one_segment = 0x10;

[[noreturn]] void fail(std::string_view why) {
  raise(invalid_shape, cat("The spatial value is not valid: ", why, "."));
}

Kind kind_numbered(std::size_t number) {
  if (number < 1 || number > kind_names.size())
    refuse("curves, and spatial values with heights or measures");
  return static_cast<Kind>(number);
}

Kind kind_of_parts(Kind multiple) { return static_cast<Kind>(std::to_underlying(multiple) - 3); }

class TextReader {
public:
  explicit TextReader(std::string_view text) : rest_(text) {}

  Shape whole() {
    Shape read = shape(0);
    if (!trim(rest_).empty()) unexpected();
    return read;
  }

private:
  [[noreturn]] void unexpected() const {
    fail(cat("the text cannot be read at '", abbreviate(rest_, 20), "'"));
  }

  bool accept(std::string_view word) {
    rest_ = trim(rest_);
    if (!istarts_with(rest_, word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  template <class Read>
  void list(Read read) {
    if (!accept("(")) unexpected();
    do {
      read();
    } while (accept(","));
    if (!accept(")")) unexpected();
  }

  double number() {
    rest_ = trim(rest_);
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789+-.eE"));
    const auto read = parse_double(digits);
    if (!read) unexpected();
    rest_.remove_prefix(digits.size());
    return *read;
  }

  Shape::Figure figure() {
    Shape::Figure points;
    list([&] { points.push_back({number(), number()}); });
    return points;
  }

  Shape body(Kind kind, int depth) {
    Shape read{kind};
    if (accept("EMPTY")) return read;
    if (kind == Kind::Point && !trim(rest_).starts_with('(') && depth > 0) {
      read.figures = {{Shape::Point{number(), number()}}};
    } else if (kind <= Kind::LineString) {
      read.figures = {figure()};
    } else if (kind == Kind::Polygon) {
      list([&] { read.figures.push_back(figure()); });
    } else {
      list([&] {
        read.parts.push_back(kind == Kind::Collection ? shape(depth + 1)
                                                      : body(kind_of_parts(kind), depth + 1));
      });
    }
    return read;
  }

  Shape shape(int depth) {
    for (std::size_t i = 0; i < kind_names.size() && depth < deepest; ++i) {
      if (accept(kind_names[i])) return body(kind_numbered(i + 1), depth);
    }
    unexpected();
  }

  std::string_view rest_;
};

Shape read_well_known(ByteReader& in, int depth) {
  if (depth > deepest) fail("it is nested too deeply");
  const bool swapped = in.number<std::uint8_t>() == 0;
  const auto ordered = [&](auto bits) { return swapped ? std::byteswap(bits) : bits; };
  const auto count = [&] { return ordered(in.number<std::uint32_t>()); };
  const auto coordinate = [&] {
    return std::bit_cast<double>(ordered(in.number<std::uint64_t>()));
  };

  Shape shape{kind_numbered(count())};
  if (shape.kind >= Kind::MultiPoint) {
    for (std::uint32_t left = count(); left > 0; --left)
      shape.parts.push_back(read_well_known(in, depth + 1));
    return shape;
  }
  for (std::uint32_t rings = shape.kind == Kind::Polygon ? count() : 1; rings > 0; --rings) {
    Shape::Figure points;
    for (std::uint32_t left = shape.kind == Kind::Point ? 1 : count(); left > 0; --left)
      points.push_back({coordinate(), coordinate()});
    if (!points.empty()) shape.figures.push_back(std::move(points));
  }
  return shape;
}

// The stored form is three lists: points; figures, each with its first point; and shapes, each with
// its parent and its first figure.
struct StoredLists {
  void add(const Shape& shape, std::int32_t parent) {
    const std::int32_t own = shape_count++;
    append_number(shapes, parent);
    append_number(shapes, shape.figures.empty() && shape.parts.empty() ? -1 : figure_count);
    append_number(shapes, shape.kind);

    for (const Shape::Figure& figure : shape.figures) {
      const char ring = &figure == shape.figures.data() ? '\2' : '\0';
      figures += shape.kind == Kind::Polygon ? ring : '\1';
      append_number(figures, point_count);
      ++figure_count;
      for (const Shape::Point& point : figure) add(point);
    }
    for (const Shape& part : shape.parts) add(part, own);
  }

  void add(const Shape::Point& point) {
    if (is_geography && std::abs(point.y) > 90) fail("a latitude must be from -90 to 90");
    append_number(points, is_geography ? point.y : point.x);
    append_number(points, is_geography ? point.x : point.y);
    ++point_count;
  }

  bool is_geography;
  std::string points;
  std::string figures;
  std::string shapes;
  std::int32_t point_count = 0;
  std::int32_t figure_count = 0;
  std::int32_t shape_count = 0;
};

// Moves the items from `first` on out of the list.
template <class Item>
std::vector<Item> take_tail(std::vector<Item>& items, std::uint32_t first) {
  if (first > items.size()) fail("its parts are out of order");
  std::vector<Item> tail(std::make_move_iterator(items.begin() + first),
                         std::make_move_iterator(items.end()));
  items.resize(first);
  return tail;
}

std::vector<Shape::Figure> read_figures(ByteReader& in, Shape::Figure points) {
  std::vector<std::uint32_t> starts;
  for (auto left = in.number<std::uint32_t>(); left > 0; --left) {
    in.take(1);
    starts.push_back(in.number<std::uint32_t>());
  }
  std::vector<Shape::Figure> figures(starts.size());
  for (std::size_t i = starts.size(); i-- > 0;) figures[i] = take_tail(points, starts[i]);
  return figures;
}

Shape read_shapes(ByteReader& in, std::vector<Shape::Figure> figures) {
  struct Entry {
    std::uint32_t parent;
    std::int32_t first_figure;
    Shape shape;
    int depth = 0;
  };
  std::vector<Entry> entries;
  for (auto left = in.number<std::uint32_t>(); left > 0; --left) {
    Entry entry{in.number<std::uint32_t>(),
                in.number<std::int32_t>(),
                {kind_numbered(in.number<std::uint8_t>())}};
    if (!entries.empty())
      entry.depth = entry.parent < entries.size() ? entries[entry.parent].depth + 1 : deepest;
    if (entry.depth >= deepest) fail("its parts are out of order");
    entries.push_back(std::move(entry));
  }
  if (entries.empty()) fail("it has no shape");

  for (std::size_t i = entries.size(); i-- > 0;) {
    auto& [parent, first_figure, shape, depth] = entries[i];
    if (shape.kind < Kind::MultiPoint && first_figure >= 0)
      shape.figures = take_tail(figures, static_cast<std::uint32_t>(first_figure));
    std::ranges::reverse(shape.parts);
    if (i > 0) entries[parent].shape.parts.push_back(std::move(shape));
  }
  return std::move(entries[0].shape);
}

std::string bracketed(const std::vector<std::string>& items) {
  return cat("(", join(items, ", "), ")");
}

std::string body_text(const Shape& shape) {
  std::vector<std::string> items;
  for (const Shape::Figure& figure : shape.figures) {
    std::vector<std::string> points;
    for (const auto& [x, y] : figure)
      points.push_back(cat(format_double(x), " ", format_double(y)));
    items.push_back(bracketed(points));
  }
  for (const Shape& part : shape.parts)
    items.push_back(shape.kind == Kind::Collection ? part.text() : body_text(part));

  if (items.empty()) return "EMPTY";
  return shape.kind <= Kind::LineString ? items[0] : bracketed(items);
}

}  // namespace

Shape Shape::from_text(std::string_view well_known) { return TextReader(well_known).whole(); }

Shape Shape::from_binary(std::string_view well_known) {
  ByteReader in(well_known, invalid_shape);
  return read_well_known(in, 0);
}

Shape Shape::decode(std::string_view bytes, TypeId type) {
  ByteReader in(bytes, invalid_shape);
  in.take(5);
  const unsigned flags = in.number<std::uint8_t>();
  if ((flags & has_heights_or_measures) != 0) refuse("spatial values with heights or measures");

  const bool is_single = (flags & (is_one_point | is_one_segment)) != 0;
  const std::uint32_t single_count = (flags & is_one_point) != 0 ? 1 : 2;
  Figure points;
  for (auto left = is_single ? single_count : in.number<std::uint32_t>(); left > 0; --left) {
    Point& point = points.emplace_back(Point{in.number<double>(), in.number<double>()});
    if (type == TypeId::Geography) std::swap(point.x, point.y);
  }
  if (is_single) return {points.size() == 1 ? Kind::Point : Kind::LineString, {points}};
  std::vector<Figure> figures = read_figures(in, std::move(points));
  return read_shapes(in, std::move(figures));
}

std::string Shape::bytes(TypeId type, std::int32_t reference_system) const {
  StoredLists lists{type == TypeId::Geography};
  lists.add(*this, -1);

  std::string out;
  append_number(out, reference_system);
  out += '\1';  // The version.
  if (kind == Kind::Point && lists.point_count == 1)
    return cat(out, char{is_valid | is_one_point}, lists.points);
  if (kind == Kind::LineString && lists.point_count == 2)
    return cat(out, char{is_valid | is_one_segment}, lists.points);

  out += char{is_valid};
  append_number(out, lists.point_count);
  append_number(out += lists.points, lists.figure_count);
  append_number(out += lists.figures, lists.shape_count);
  return out + lists.shapes;
}

std::string Shape::text() const { return cat(upper(kind_name()), " ", body_text(*this)); }

std::string_view Shape::kind_name() const { return kind_names[std::to_underlying(kind) - 1U]; }

}  // namespace weir::tsql
