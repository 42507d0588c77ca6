#include <algorithm>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace weir {
namespace {

// Tells the builder how far the parser has read, which its events do not.
struct TrackedCursor {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char* at;
  const char** reached;

  reference operator*() const { return *at; }
  TrackedCursor& operator++() {
    *reached = at++;
    return *this;
  }
  bool operator==(const TrackedCursor& other) const { return at == other.at; }
};

class Builder {
public:
  using Json = nlohmann::json;

  Builder(std::string_view text, std::size_t max_depth, const OnRepeatedKey* on_repeat = nullptr)
      : text_(text),
        max_depth_(max_depth),
        on_repeat_(on_repeat),
        reached_(text.data()),
        counted_(text.data()) {}

  Value build() {
    Json::sax_parse(TrackedCursor{text_.data(), &reached_},
                    TrackedCursor{text_.data() + text_.size(), &reached_}, this);
    return std::move(result_);
  }

  bool null() { return add({}); }
  bool boolean(bool flag) { return add(flag); }
  bool number_integer(std::int64_t number) { return add(number); }
  bool number_unsigned(std::uint64_t number) {
    return add(std::in_range<std::int64_t>(number) ? Value(number)
                                                   : Value::exact_number(std::to_string(number)));
  }
  bool number_float(double number, const std::string& digits) {
    return add(digits.size() <= 15 ? Value(number) : Value::exact_number(digits));
  }
  bool string(std::string& text) { return add(std::move(text)); }
  static bool binary(Json::binary_t& /*bytes*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(); }
  bool start_array(std::size_t /*size*/) { return open(); }
  bool key(std::string& name) {
    open_.back().keys.push_back(std::move(name));
    return true;
  }

  bool end_array() { return close(std::move(open_.back().values)); }

  bool end_object() {
    Container& container = open_.back();
    drop_repeated_keys(container);
    Object object;
    for (std::size_t i = 0; i < container.keys.size(); ++i) {
      object.add(std::move(container.keys[i]), std::move(container.values[i]));
    }
    return close(std::move(object));
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::detail::exception& fault) {
    std::string_view cause = fault.what();
    const std::size_t dash = cause.find(" - ");
    cause.remove_prefix(dash == cause.npos ? cause.find("] ") + 2 : dash + 3);
    // The excerpt shows the text, so the library's echo of it is left out.
    cause = cause.substr(0, cause.find("; last read"));
    fail(cat("The JSON is not valid: ", cause, "."), position == 0 ? 0 : position - 1);
  }

private:
  struct Container {
    std::uint32_t line = 0;
    std::vector<std::string> keys;
    Array values;
  };

  void drop_repeated_keys(Container& container) const {
    auto& keys = container.keys;
    if (keys.size() <= 16 && std::ranges::all_of(keys, [&](const std::string& key) {
          return std::ranges::count(keys, key) == 1;
        })) {
      return;
    }
    std::unordered_map<std::string, std::size_t> places;
    std::size_t kept = 0;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const auto [place, fresh] = places.emplace(keys[i], kept);
      if (!fresh && on_repeat_ && container.values[place->second] != container.values[i])
        (*on_repeat_)(keys[i], container.values[i].line());
      if (fresh) std::swap(keys[kept++], keys[i]);
      std::swap(container.values[place->second], container.values[i]);
    }
    keys.resize(kept);
  }

  [[noreturn]] void fail(std::string message, std::size_t offset) const {
    if (offset >= text_.size()) offset = text_.find_last_not_of(" \t\r\n") + 1;
    Error error("InvalidJson", std::move(message));
    error.where.line =
        static_cast<std::uint32_t>(std::ranges::count(text_.substr(0, offset), '\n'));
    ++error.where.line;
    error.excerpt = caret_excerpt(text_, offset);
    throw Error(error);
  }

  std::uint32_t line() {
    line_ += static_cast<std::uint32_t>(std::count(counted_, reached_, '\n'));
    counted_ = reached_;
    return line_;
  }

  bool open() {
    if (open_.size() >= max_depth_) {
      fail(cat("The JSON is nested more than ", max_depth_, " levels deep."),
           static_cast<std::size_t>(reached_ - text_.data()));
    }
    open_.push_back({.line = line()});
    return true;
  }

  bool close(Value value) {
    const std::uint32_t opened_on = open_.back().line;
    open_.pop_back();
    return place(std::move(value), opened_on);
  }

  bool add(Value value) { return place(std::move(value), line()); }

  bool place(Value value, std::uint32_t on_line) {
    value.set_line(on_line);
    (open_.empty() ? result_ : open_.back().values.emplace_back()) = std::move(value);
    return true;
  }

  std::string_view text_;
  std::size_t max_depth_;
  const OnRepeatedKey* on_repeat_;
  const char* reached_;
  const char* counted_;
  std::uint32_t line_ = 1;
  std::vector<Container> open_;
  Value result_;
};

// Copies the string that starts at `at` with double quotes around it; returns where it ends.
std::size_t requote(std::string_view text, std::size_t at, std::string& out) {
  const char quote = text[at];
  out += '"';
  for (++at; at < text.size() && text[at] != quote; ++at) {
    const char c = text[at];
    if (c == '\\' && at + 1 < text.size()) {
      if (text[++at] != '\'') out += '\\';
      out += text[at];
    } else if (c == '"' || (is_ascii(c) && c < ' ')) {
      std::string escaped;
      append_json_string(escaped, std::string(1, c));
      out.append(escaped, 1, escaped.size() - 2);
    } else {
      out += c;
    }
  }
  if (at < text.size()) out += '"';
  return at;
}

std::string standardise(std::string_view text) {
  const auto in_name = [](char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '$'; };
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"' || text[at] == '\'') {
      at = requote(text, at, out);
    } else if (in_name(text[at])) {
      const std::size_t start = at;
      while (at + 1 < text.size() && in_name(text[at + 1])) ++at;
      const std::string_view word = text.substr(start, at + 1 - start);
      out += trim(text.substr(at + 1)).starts_with(':') ? cat('"', word, '"') : std::string(word);
    } else if (text[at] != ',' || trim(text.substr(at + 1)).substr(0, 1).find_first_of("]}") != 0) {
      out += text[at];
    }
  }
  return out;
}

}  // namespace

Value parse_json(std::string_view text, std::size_t max_depth) {
  return Builder(text, max_depth).build();
}

Value parse_json(std::string_view text, const OnRepeatedKey& on_repeat) {
  return Builder(text, max_json_depth, &on_repeat).build();
}

Value parse_loose_json(std::string_view text) {
  try {
    return parse_json(text);
  } catch (const Error& strict) {
    try {
      return parse_json(standardise(text));
    } catch (const Error&) {
      throw Error(strict);
    }
  }
}

}  // namespace weir
