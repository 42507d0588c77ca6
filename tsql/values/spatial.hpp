#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tsql/values/type.hpp"

namespace weir::tsql {

// A geography or a geometry in two dimensions, for converting between its forms. weir measures
// nothing. What is not valid raises 6522.
struct Shape {
  // As the Open Geospatial Consortium numbers them.
  enum class Kind : std::uint8_t {
    Point = 1,
    LineString,
    Polygon,
    MultiPoint,
    MultiLineString,
    MultiPolygon,
    Collection
  };
  struct Point {
    double x = 0;  // Of a geography, the longitude.
    double y = 0;
  };
  using Figure = std::vector<Point>;

  static Shape from_text(std::string_view well_known);
  static Shape from_binary(std::string_view well_known);
  // From and to the bytes that SQL Server stores, which start with the reference system's id.
  static Shape decode(std::string_view bytes, TypeId type);
  [[nodiscard]] std::string bytes(TypeId type, std::int32_t reference_system) const;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string_view kind_name() const;

  Kind kind = Kind::Point;
  std::vector<Figure> figures;  // A polygon's outer ring comes first.
  std::vector<Shape> parts;     // Of the kinds from MultiPoint on.
};

constexpr std::int32_t usual_reference_system(TypeId type) {
  return type == TypeId::Geography ? 4326 : 0;
}

}  // namespace weir::tsql
