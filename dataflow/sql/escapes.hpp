#pragma once

#include <string>
#include <string_view>

// As Apache Commons Text does it. `format` is json, java, ecmascript, xml or html.
namespace weir::dataflow {

std::string escaped_as(std::string_view text, std::string_view format);
std::string unescaped_from(std::string_view text, std::string_view format);

}  // namespace weir::dataflow
