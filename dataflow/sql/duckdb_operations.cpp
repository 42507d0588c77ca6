#include <unicode/locid.h>
#include <unicode/unistr.h>

#include <algorithm>

#include "core/text.hpp"
#include "dataflow/sql/dialect.hpp"

// ADF's rules for NULL, indexes and text, in DuckDB's SQL.
namespace weir::dataflow {
namespace {

using Entry = std::pair<std::string_view, std::string_view>;

// clang-format off
constexpr Entry patterns[] = {
    {"+", "({0} + {1})"}, {"-", "({0} - {1})"}, {"*", "({0} * {1})"},
    {"/", "({0} / nullif({1}, 0))"}, {"%", "({0} % nullif({1}, 0))"}, {"negate", "(- {0})"},
    {"==", "({0} = {1})"}, {"!=", "({0} <> {1})"}, {"===", "({0} IS NOT DISTINCT FROM {1})"},
    {"<", "({0} < {1})"}, {"<=", "({0} <= {1})"}, {">", "({0} > {1})"}, {">=", "({0} >= {1})"},
    {"<=>", "(weir_lower({0}) = weir_lower({1}))"}, {"between", "({0} BETWEEN {1} AND {2})"},
    {"&&", "({0} AND {1})"}, {"||", "({0} OR {1})"}, {"not", "(NOT {0})"},
    {"&", "({0} & {1})"}, {"|", "({0} | {1})"}, {"^", "xor({0}, {1})"},
    {"is null", "({0} IS NULL)"}, {"is not null", "({0} IS NOT NULL)"},
    {"is not true", "({0} IS NOT TRUE)"}, {"is not blank", "(trim({0}) <> '')"},
    {"if", "CASE WHEN {0} THEN {1} ELSE {2} END"}, {"coalesce", "coalesce({0*})"},
    {"greatest", "greatest({0*})"}, {"least", "least({0*})"},

    {"ascending", "{0} ASC NULLS FIRST"}, {"ascending nulls last", "{0} ASC NULLS LAST"},
    {"descending", "{0} DESC NULLS FIRST"}, {"descending nulls last", "{0} DESC NULLS LAST"},
    {"file number", "file_index"}, {"row in file", "file_row_number"},

    {"cast", "{0}"}, {"try cast", "TRY_CAST({0} AS {T})"}, {"truncate", "trunc({0})"},
    {"text to whole", R"(TRY_CAST(regexp_extract({0}, '^\s*([+-]?\d+)(\.\d*)?\s*$', 1) AS {T}))"},
    {"text to real", R"(TRY_CAST(regexp_extract({0}, '^\s*([+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|NaN|[+-]?Infinity)\s*$', 1) AS {T}))"},
    {"text to boolean", "weir_boolean(lower(trim({0})))"},
    {"text to date", "TRY_CAST(weir_whole_date(trim({0})) AS DATE)"},
    {"text to timestamp", R"(TRY_CAST(regexp_extract(regexp_replace({0}, '(:\d\d(?:\.\d+)?) +(?:GMT|UTC)?([+-]\d\d[\d:]*|Z)\s*$', '\1\2'), '^\s*(\d\d\d\d-\d\d?-\d\d?([ T](?:[01]?\d|2[0-3]):.*)?)\s*$', 1) AS TIMESTAMPTZ))"},
    {"text to binary", "encode({0})"}, {"bytes to text", "decode({0})"},
    {"printf", "printf({0*})"}, {"real to text", "weir_real_text({0})"}, {"to json", "to_json({0})"},
    {"from milliseconds", "TRY(epoch_ms({0}))"}, {"to milliseconds", "weir_milliseconds({0})"},
    {"to microseconds", "epoch_us({0})"},
    {"from ticks", "make_timestamp({0} // 10 - 62135596800000000)"},
    {"to ticks", "(epoch_us({0}) + 62135596800000000) * 10"},

    {"concatWS", "concat_ws({0*})"}, {"upper", "weir_upper({0})"}, {"lower", "weir_lower({0})"},
    {"reverse", "weir_reverse({0})"}, {"length", "length({0})"}, {"ascii", "ascii({0})"}, {"char", "CASE WHEN {0} < 0 THEN '' ELSE chr(CAST({0} % 256 AS INTEGER)) END"},
    {"initCap", "array_to_string(list_transform(string_split(weir_lower({0}), ' '), lambda w: weir_upper(w[1]) || w[2:]), ' ')"},
    {"trim/1", "trim({0}, ' ')"}, {"ltrim/1", "ltrim({0}, ' ')"}, {"rtrim/1", "rtrim({0}, ' ')"},
    {"trim", "trim({0*})"}, {"ltrim", "ltrim({0*})"}, {"rtrim", "rtrim({0*})"},
    {"substring/2", "substr({0}, {1})"},
    {"substring", "substr({0}, CASE {1} WHEN 0 THEN 1 ELSE {1} END, weir_count({2}))"},
    {"left", "left({0}, weir_count({1}))"}, {"right", "right({0}, weir_count({1}))"},
    {"dropLeft", "substr({0}, weir_count({1}) + 1)"},
    {"dropRight", "CASE WHEN {1} <= 0 THEN {0} ELSE left({0}, - {1}) END"},
    {"lpad", "CASE WHEN {2} = '' THEN left({0}, weir_count({1})) ELSE lpad({0*}) END"},
    {"rpad", "CASE WHEN {2} = '' THEN left({0}, weir_count({1})) ELSE rpad({0*}) END"},
    {"instr", "strpos({0}, {1})"}, {"locate/2", "strpos({1}, {0})"},
    {"locate", "CASE WHEN strpos(substr({1}, {2}), {0}) * weir_count({2}) = 0 THEN 0 ELSE strpos(substr({1}, {2}), {0}) + {2} - 1 END"},
    {"levenshtein", "weir_levenshtein({0*})"}, {"startsWith", "starts_with({0*})"}, {"endsWith", "ends_with({0*})"},
    {"like", R"(({0} LIKE {1} ESCAPE '\'))"},
    {"rlike", "regexp_matches({0*})"},
    {"replace/2", "replace({0}, {1}, '')"}, {"replace", "replace({0*})"}, {"translate", "translate({0*})"},
    {"regexReplace", R"(regexp_replace({0}, {1}, replace(regexp_replace({2}, '\$(\d)', '\\\1', 'g'), '\$', '$'), 'g'))"},
    {"regexExtract", "regexp_extract({0*})"},
    {"split", "CASE WHEN {1} IS NOT NULL THEN string_split({0*}) END"},
    {"regexSplit", "CASE WHEN {1} IS NOT NULL THEN string_split_regex({0*}) END"},
    {"substringIndex", "array_to_string(CASE WHEN {2} < 0 THEN string_split({0}, {1})[{2}:] ELSE string_split({0}, {1})[:{2}] END, {1})"},
    {"java rlike", "weir_regex_find({0*})"}, {"java regexReplace", "weir_regex_replace({0*})"},
    {"java regexExtract", "weir_regex_extract({0}, {1}, CAST({2} AS VARCHAR))"},
    {"java regexSplit", R"(from_json(weir_regex_split({0*}), '["VARCHAR"]'))"},
    {"normalize", "weir_normalize({0})"}, {"soundex", "weir_soundex({0})"}, {"jaroWinkler", "weir_jaro_winkler({0*})"},
    {"escape", "weir_escape({0*})"}, {"unescape", "weir_unescape({0*})"}, {"xml as json", "weir_xml_as_json({0*})"},
    {"join", "array_to_string({0}, '')"}, {"fail", "error({0})"},

    {"encode", "weir_encode({0*})"}, {"decode", "weir_decode({0*})"}, {"try bytes to text", "TRY(decode({0}))"},
    {"to base64", "to_base64({0})"}, {"from base64", "TRY(from_base64({0}))"},
    {"hex", "lower(hex({0}))"}, {"unhex", "unhex(CASE WHEN regexp_full_match({0}, '[0-9a-fA-F]*') THEN {0} END)"},
    {"hex to whole", "('0x' || {0})"}, {"reverse bytes", "weir_reverse_bytes({0})"},
    {"bytes of byte", "CAST(CAST({0} AS TINYINT) AS BIT)"}, {"bytes of short", "CAST(CAST({0} AS SMALLINT) AS BIT)"},
    {"bytes of integer", "CAST(CAST({0} AS INTEGER) AS BIT)"}, {"bytes of long", "CAST(CAST({0} AS BIGINT) AS BIT)"},
    {"bytes of float", "CAST(CAST({0} AS FLOAT) AS BIT)"}, {"bytes of double", "CAST(CAST({0} AS DOUBLE) AS BIT)"},
    {"uuid", "uuid()"}, {"md5", "md5({0})"}, {"sha1", "sha1({0})"}, {"sha256", "sha256({0})"},
    {"sha2", "weir_sha2({0}, CAST({1} AS VARCHAR))"}, {"blake2b", "weir_blake2b({0}, CAST({1} AS VARCHAR))"},
    {"hash", "hash({0*}) >> 1"}, {"crc32", "weir_crc32({0})"},

    {"abs", "abs({0})"}, {"ceil", "ceil({0})"}, {"floor", "floor({0})"}, {"power", "pow({0*})"},
    {"sqrt", "CASE WHEN {0} < 0 THEN 'NaN' ELSE sqrt({0}) END"}, {"cbrt", "CASE WHEN round(cbrt({0})) ** 3 = {0} THEN round(cbrt({0})) ELSE cbrt({0}) END"}, {"exp", "exp({0})"},
    {"log/1", "ln(weir_positive({0}))"}, {"log10", "log10(weir_positive({0}))"},
    {"log", "ln(weir_positive({0})) / nullif(ln(weir_positive({1})), 0)"},
    {"sin", "sin({0})"}, {"cos", "cos({0})"}, {"tan", "tan({0})"},
    {"asin", "CASE WHEN abs({0}) > 1 THEN 'NaN' ELSE asin({0}) END"}, {"acos", "CASE WHEN abs({0}) > 1 THEN 'NaN' ELSE acos({0}) END"},
    {"atan", "atan({0})"}, {"atan2", "atan2({0} + 0, {1} + 0)"}, {"sinh", "sinh({0})"}, {"cosh", "cosh({0})"}, {"tanh", "tanh({0})"},
    {"degrees", "degrees({0})"}, {"radians", "radians({0})"}, {"isNan", "isnan({0})"},
    // By way of its digits, so that 1.005 is on the half and not just under it.
    {"shift point", "weir_shift({0}, {1})"},
    {"round 1", "sign({0}) * ceil(abs({0})) + 0"}, {"round 2", "trunc({0}) + 0"}, {"round 3", "ceil({0}) + 0"},
    {"round 4", "floor({0})"}, {"round 5", "round({0}) + 0"},
    {"round 6", "sign({0}) * ceil(abs({0}) - 0.5) + 0"}, {"round 7", "round_even({0}, 0) + 0"},

    {"fromUTC/1", "{0}"}, {"fromUTC", "timezone(weir_zone({1}), timezone('UTC', {0}))"},
    {"toUTC/1", "{0}"}, {"toUTC", "weir_to_utc({0}, weir_zone({1}))"},
    {"year", "year({0})"}, {"month", "month({0})"}, {"dayOfMonth", "day({0})"},
    {"dayOfWeek", "dayofweek({0}) + 1"}, {"dayOfYear", "dayofyear({0})"}, {"weekOfYear", "week({0})"},
    {"hour", "hour({0})"}, {"minute", "minute({0})"}, {"second", "second({0})"},
    {"millisecond", "millisecond({0}) % 1000"}, {"lastDayOfMonth", "last_day({0})"},
    {"addDays", "({0} + to_days({1}))"}, {"addMonths", "weir_add_months({0}, {1})"},
    {"add milliseconds", "({0} + to_milliseconds({1}))"},
    {"milliseconds between", "(weir_milliseconds({0}) - weir_milliseconds({1}))"},
    {"monthsBetween", "weir_months_between({0}, {1})"},

    {"array", "[{0*}]"}, {"at", "list_extract({0}, weir_count({1}))"}, {"size", "len({0})"},
    {"in", "list_contains({0*})"}, {"concat arrays", "({0} || {1})"}, {"flatten", "flatten({0})"},
    {"slice/2", "({0})[{1}:]"}, {"slice", "(({0})[{1}:])[:weir_count({2})]"},
    {"distinct", "weir_distinct({0})"}, {"map", "list_transform({0*})"}, {"filter", "list_filter({0*})"},
    {"reduce", "list_reduce({0*})"}, {"field", "struct_extract({0*})"},
    {"keyValues", "map({0*})"}, {"map value", "map_extract_value({0*})"}, {"map size", "cardinality({0})"},
    {"map keys", "map_keys({0})"}, {"map values", "map_values({0})"},
    {"count to", "range(1, CAST({0} AS BIGINT) + 1)"}, {"sort", "list_sort({0})"},
    {"split fields", "weir_fields({0}, {1})"},

    {"only where", "{0} FILTER (WHERE {1})"},
    {"count", "count({0})"}, {"count distinct/1", "count(DISTINCT {0})"}, {"count distinct", "count(DISTINCT ({0*}))"},
    {"sum", "sum({0})"}, {"sum distinct", "sum(DISTINCT {0})"}, {"avg", "avg({0})"},
    {"min", "min({0})"}, {"max", "max({0})"},
    {"first/1", "first({0})"}, {"first", "first({0} ORDER BY {1*})"},
    {"last/1", "last({0})"}, {"last", "last({0} ORDER BY {1*})"},
    {"first not null", "first({0} IGNORE NULLS)"}, {"last not null", "last({0} IGNORE NULLS)"},
    {"collect/1", "list({0})"}, {"collect", "list({0} ORDER BY {1*})"},
    {"deviation", "stddev_samp({0})"}, {"deviation of all", "stddev_pop({0})"},
    {"variance", "var_samp({0})"}, {"variance of all", "var_pop({0})"},
    {"covariance", "covar_samp({0*})"}, {"covariance of all", "covar_pop({0*})"},
    {"kurtosis", "kurtosis_pop({0})"}, {"skewness", "skewness({0})"},
    // DuckDB's is of a sample of that many.
    {"skewness of all", "CASE WHEN {1} < 3 THEN 0 ELSE {0} * ({1} - 2) / sqrt(CAST({1} AS DOUBLE) * ({1} - 1)) END"},
    {"rowNumber", "row_number()"}, {"rank", "rank()"}, {"denseRank", "dense_rank()"},
    {"cumeDist", "cume_dist()"}, {"nTile", "ntile({0})"}, {"lag", "lag({0*})"}, {"lead", "lead({0*})"},
};

// DuckDB writes out an argument at each use, unless it goes through list_transform.
constexpr Entry macros[] = {
    {"weir_count", "(n) AS CASE WHEN n < 0 THEN 0 ELSE n END"},
    {"weir_positive", "(x) AS CASE WHEN x > 0 THEN x END"},
    // DuckDB maps case letter by letter, reverses whole graphemes, and counts edits in bytes.
    {"weir_lower", R"((text) AS list_transform([text], lambda s: lower(CASE WHEN strlen(s) = length(s) THEN s ELSE
        regexp_replace(replace(s, 'İ', 'i' || chr(775)), '([\p{Lu}\p{Ll}\p{Lt}]\pM*)Σ(\pM*(?:[^\p{Lu}\p{Ll}\p{Lt}\pM]|$))', '\1ς\2', 'g') END))[1])"},
    {"weir_reverse", "(s) AS array_to_string(list_reverse(string_split(s, '')), '')"},
    {"weir_levenshtein", R"((a, b) AS CASE WHEN strlen(a || b) = length(a || b) THEN levenshtein(a, b) ELSE list_transform(
        [{'x': string_split(a, ''), 'y': string_split(b, ''), 'shared': list_intersect(string_split(a, ''), string_split(b, ''))}],
        lambda p: CASE WHEN len(p.shared) > 125 THEN error('levenshtein takes texts that share at most 125 different characters') ELSE levenshtein(
          array_to_string([CASE c WHEN '' THEN '' ELSE chr(coalesce(list_position(p.shared, c) + 2, 1)) END FOR c IN p.x], ''),
          array_to_string([CASE c WHEN '' THEN '' ELSE chr(coalesce(list_position(p.shared, c) + 2, 2)) END FOR c IN p.y], '')) END)[1] END)"},
    {"weir_boolean", "(s) AS CASE WHEN s IN ('t', 'true', 'y', 'yes', '1') THEN true WHEN s IN ('f', 'false', 'n', 'no', '0') THEN false END"},
    {"weir_whole_date", R"((s) AS CASE WHEN regexp_full_match(s, '\d{4}') THEN s || '-1-1' WHEN regexp_full_match(s, '\d{4}-\d\d?') THEN s || '-1'
        ELSE regexp_extract(s, '^(\d{4}-\d\d?-\d\d?)([ T].*)?$', 1) END)"},
    {"weir_shift", "(x, n) AS CASE WHEN n = 0 THEN x ELSE coalesce(TRY_CAST(split_part(CAST(x AS VARCHAR), 'e', 1) || 'e' || "
        "(coalesce(TRY_CAST(split_part(CAST(x AS VARCHAR), 'e', 2) AS INTEGER), 0) + n) AS DOUBLE), x * pow(10, n)) END"},
    // Java writes 1.0E7 and 1.0E-4.
    {"weir_real_text", R"((x) AS CASE WHEN isnan(x) THEN 'NaN' WHEN isinf(x) THEN CASE WHEN x < 0 THEN '-Infinity' ELSE 'Infinity' END
        WHEN x = 0 OR (abs(x) >= 0.001 AND abs(x) < 1e7) THEN CAST(x AS VARCHAR)
        ELSE CASE WHEN x < 0 THEN '-' ELSE '' END || list_transform(
          [regexp_extract(CAST(x AS VARCHAR), '(\d+)\.?(\d*)e?(.*)', ['whole', 'part', 'power'])],
          lambda p: regexp_replace(rpad(trim(p.whole || p.part, '0'), greatest(2, length(trim(p.whole || p.part, '0')))::INTEGER, '0'), '^(.)', '\1.') || 'E' ||
            (coalesce(TRY_CAST(p.power AS INTEGER), 0) + length(ltrim(p.whole || p.part, '0')) - length(p.part) - 1))[1] END)"},
    {"weir_zone", R"((zone) AS CASE WHEN regexp_full_match(zone, '(GMT|UTC)?[+-]\d\d?(:?00)?')
        THEN printf('Etc/GMT%+d', -CAST(regexp_extract(zone, '[+-]\d\d?') AS INTEGER)) ELSE zone END)"},
    // Of the two moments that a time stands for when clocks go back, Java takes the earlier.
    {"weir_to_utc", R"((moment, zone) AS list_transform([{'t': moment, 'z': zone}], lambda p: timezone('UTC', CASE
        WHEN timezone(p.z, timezone(p.z, p.t - INTERVAL 3 HOURS) + INTERVAL 3 HOURS) = p.t
        THEN timezone(p.z, p.t - INTERVAL 3 HOURS) + INTERVAL 3 HOURS ELSE timezone(p.z, p.t) END))[1])"},
    {"weir_milliseconds", "(t) AS epoch_ms(date_trunc('millisecond', t))"},
    {"weir_add_months", "(t, n) AS CASE WHEN CAST(t AS DATE) = last_day(t) THEN last_day(t + to_months(n)) + CAST(CAST(t AS TIMESTAMP) AS TIME) ELSE t + to_months(n) END"},
    {"weir_months_between", R"((a, b) AS (year(a) - year(b)) * 12 + month(a) - month(b) +
        CASE WHEN day(a) = day(b) OR (CAST(a AS DATE) = last_day(a) AND CAST(b AS DATE) = last_day(b)) THEN 0
        ELSE (floor(epoch(a)) - epoch(date_trunc('month', a)) - floor(epoch(b)) + epoch(date_trunc('month', b))) / 2678400 END)"},
    {"weir_distinct", "(items) AS list_filter(items, lambda x, i: list_position(items, x) = i)"},
    {"weir_fields", R"sql((line, mark) AS list_transform(
        regexp_extract_all(mark || line, regexp_escape(mark) || '((?:"(?:[^"]|"")*")?[^' || regexp_escape(mark) || ']*)', 1),
        lambda f: CASE WHEN regexp_full_match(f, '"([^"]|"")*"') THEN replace(f[2:-2], '""', '"') ELSE nullif(f, '') END))sql"},
};
// clang-format on

// Some letters have two or three capitals, as ß has SS.
std::string upper_macro() {
  std::string letters;
  std::string capitals;
  for (UChar32 code = 0x80; code < 0x10000; ++code) {
    if (icu::UnicodeString capital(code); capital.toUpper(icu::Locale::getRoot()).length() > 1) {
      icu::UnicodeString(code).toUTF8String(letters);
      capital.toUTF8String(capitals += " ");
    }
  }
  return fill(
      "CREATE TEMP MACRO weir_upper(text) AS list_transform([text], lambda s: CASE WHEN NOT "
      "regexp_matches(s, '[{0}]') THEN upper(s) ELSE "
      "array_to_string([coalesce(string_split('{1}', ' ')[nullif(strpos('{0}', c), 0) + 1], "
      "upper(c)) FOR c IN string_split(s, '')], '') END)[1]",
      {letters, capitals});
}

}  // namespace

const Patterns& duckdb_patterns() {
  static const Patterns table(std::begin(patterns), std::end(patterns));
  return table;
}

bool calls_repeating_macro(std::string_view sql) {
  return std::ranges::any_of(macros, [&](const Entry& macro) {
    return !macro.second.contains(") AS list_transform([") && sql.contains(cat(macro.first, "("));
  });
}

std::vector<std::string> duckdb_macros(std::string_view sql) {
  std::vector<std::string> definitions;
  for (const auto& [name, body] : macros) {
    if (sql.contains(cat(name, "("))) definitions.push_back(cat("CREATE TEMP MACRO ", name, body));
  }
  if (sql.contains("weir_upper(")) {
    static const std::string made = upper_macro();
    definitions.push_back(made);
  }
  return definitions;
}

}  // namespace weir::dataflow
