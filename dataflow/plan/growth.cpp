#include "dataflow/plan/growth.hpp"

#include <algorithm>

namespace weir::dataflow {
namespace {

constexpr std::size_t most_keys = 32;
constexpr std::int64_t most_visits = 32;
constexpr std::int64_t longest = 64;
constexpr std::int64_t most_copies = 20'000;

bool has_window(const Expr& value) {
  return value.is("over") || std::ranges::any_of(value.arguments, has_window);
}

}  // namespace

void shorten_order(Stream& stream) {
  if (stream.order.size() <= most_keys) return;
  stream.order = {sort_key(stream.add(over(operation("rowNumber", long_type), {}, stream.order)))};
  stream.is_in_order = false;
}

bool QuerySizes::is_too_large(const NodePointer& node) {
  const Size size = size_of(node);
  return size.visits > most_visits || size.length > longest;
}

bool QuerySizes::repeats_too_often(const NodePointer& node) {
  return size_of(node).copies > most_copies;
}

void QuerySizes::note_kept(const NodePointer& node, const NodePointer& kept) {
  Size size = size_of(kept);
  size.copies = size_of(node).copies;
  known_[kept] = size;
}

QuerySizes::Size QuerySizes::size_of(const NodePointer& node) {
  if (const auto found = known_.find(node); found != known_.end()) return found->second;
  Size size{.visits = node->inputs.empty() ? 1 : 0};
  std::int64_t copies = 0;
  for (const NodePointer& input : node->inputs) {
    const Size below = size_of(input);
    copies += below.copies;
    size.visits += below.visits;
    size.length = std::max(size.length, below.length + 1);
  }
  if (copies > 0 && !node->condition && node->kind != Node::Kind::Aggregate) size.copies = copies;

  if (node->kind == Node::Kind::Aggregate ||
      std::ranges::any_of(node->outputs, has_window, &Output::value))
    size.visits *= 2;
  size.visits = std::min(size.visits, most_visits + 1);
  return known_[node] = size;
}

}  // namespace weir::dataflow
