#include "dataflow/spark/spark_parts.hpp"
#include "dataflow/sql/dialect.hpp"

// Each operation in Spark's SQL, with the results that it has in DuckDB's. To compute a value only
// once, a pattern passes it through transform(array(…)).
namespace weir::dataflow {

// The space separators of Unicode.
#define BLANKS \
  R"(' \u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200A\u202F\u205F\u3000')"
#define SPACE R"([ \t\n\f\r]*)"
#define COUNT(n) "CASE WHEN " n " < 0 THEN 0 ELSE " n " END"
#define FLOOR(x) "(rint(" x ") - CAST(rint(" x ") > " x " AS INT))"
#define WITH_X(value, body) "transform(array(" value "), x -> " body ")[0]"
#define FROM_PLACE                                                                                 \
  "filter(CASE WHEN {1} IS NOT NULL THEN {0} END, (x, i) -> i + 1 >= {1} + if({1} < 0, size({0}) " \
  "+ 1, 0))"
#define REGEX(text) "concat('(?d)', " text ")"
// Spark fails on a group that the pattern lacks, so it is given empty ones.
#define EXTRACT "regexp_extract({0}, concat('(?d)(?:', {1}, ')', repeat('()', {2})), {2})"
#define BYTES(whole, digits) \
  "unhex(right(lpad(hex(CAST(" whole " AS BIGINT)), 16, '0'), " digits "))"
#define BITS(owner, method) \
  "CASE WHEN {0} IS NOT NULL THEN reflect('java.lang." owner "', '" method "', {0}) END"
#define QUOTED(text) R"(regexp_replace()" text R"(, r'[\\^$.|?*+()\[\]{}&-]', r'\\$0'))"

const Patterns& spark_patterns() {
  // clang-format off
  static const Patterns table = {
    {"+", "({0} + {1})"}, {"-", "({0} - {1})"}, {"-:date", "datediff({0}, {1})"}, {"*", "({0} * {1})"},
    {"/", "try_divide({0}, {1})"}, {"%", "try_mod({0}, {1})"}, {"negate", "(- {0})"},
    {"==", "({0} = {1})"}, {"!=", "({0} <> {1})"}, {"===", "({0} <=> {1})"},
    {"<", "({0} < {1})"}, {"<=", "({0} <= {1})"}, {">", "({0} > {1})"}, {">=", "({0} >= {1})"},
    {"<=>", "(lower({0}) = lower({1}))"}, {"between", "({0} BETWEEN {1} AND {2})"},
    {"&&", "({0} AND {1})"}, {"||", "({0} OR {1})"}, {"not", "(NOT {0})"},
    {"&", "({0} & {1})"}, {"|", "({0} | {1})"}, {"^", "({0} ^ {1})"},
    {"is null", "({0} IS NULL)"}, {"is not null", "({0} IS NOT NULL)"},
    {"is not true", "({0} IS NOT TRUE)"}, {"is not blank", "(btrim({0}, " BLANKS ") <> '')"},
    {"if", "CASE WHEN {0} THEN {1} ELSE {2} END"}, {"coalesce", "coalesce({0*})"},
    {"greatest/1", "{0}"}, {"least/1", "{0}"}, {"greatest", "greatest({0*})"}, {"least", "least({0*})"},
    {"ascending", "{0} ASC NULLS FIRST"}, {"ascending nulls last", "{0} ASC NULLS LAST"},
    {"descending", "{0} DESC NULLS FIRST"}, {"descending nulls last", "{0} DESC NULLS LAST"},
    {"file number", "file_index"}, {"row in file", "file_row_number"},

    {"cast", "{0}"}, {"try cast", "try_cast({0} AS {T})"},
    {"truncate:decimal", "({0} - {0} % 1)"}, {"truncate", WITH_X("{0}", "signum(x) * " FLOOR("abs(x)"))},
    {"text to whole", R"(try_cast(regexp_extract({0}, r'^)" SPACE R"(([+-]?\d+)(\.\d*)?)" SPACE R"(\z', 1) AS {T}))"},
    {"text to real", R"(try_cast(regexp_extract({0}, r'^)" SPACE R"(([+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|NaN|[+-]?Infinity))" SPACE R"(\z', 1) AS {T}))"},
    {"text to boolean", "try_element_at(map('t', true, 'true', true, 'y', true, 'yes', true, '1', true, "
                        "'f', false, 'false', false, 'n', false, 'no', false, '0', false), lower(btrim({0}, " BLANKS ")))"},
    {"text to date", "try_cast(regexp_extract(btrim({0}, " BLANKS R"(), r'(?d)^(\d\d\d\d(-\d\d?)?(?=\z)|\d\d\d\d-\d\d?-\d\d?)([ T].*)?\z', 1) AS DATE))"},
    {"text to timestamp", R"(try_cast(regexp_extract({0}, r'(?d)^)" SPACE R"((\d\d\d\d-\d\d?-\d\d?([ T]\d\d?:\d.*)?))" SPACE R"(\z', 1) AS TIMESTAMP))"},
    {"text to binary", "encode({0}, 'UTF-8')"}, {"bytes to text", "validate_utf8(CAST({0} AS STRING))"}, {"real to text", "{0}"},
    {"printf", "format_string({0*})"},
    {"from milliseconds", "timestamp_millis(CASE WHEN {0} BETWEEN -9223372036854775 AND 9223372036854775 THEN {0} END)"},
    {"to milliseconds", "unix_millis(CAST({0} AS TIMESTAMP))"},
    {"to microseconds", "unix_micros(CAST({0} AS TIMESTAMP))"},
    {"from ticks", "timestamp_micros({0} div 10 - 62135596800000000)"},
    {"to ticks", "(unix_micros(CAST({0} AS TIMESTAMP)) + 62135596800000000) * 10"},
    {"rounded digits", "replace(format_number({0}, {1}), ',', '')"},

    {"concat", "concat({0*})"}, {"concatWS", "concat_ws({0*})"}, {"upper", "upper({0})"}, {"lower", "lower({0})"},
    {"reverse", "reverse({0})"}, {"length", "length({0})"}, {"ascii", "ascii({0})"},
    {"char", "char({0})"},
    {"initCap", "array_join(transform(split(lower({0}), ' ', -1), w -> concat(upper(left(w, 1)), substr(w, 2))), ' ')"},
    {"trim/1", "trim({0})"}, {"ltrim/1", "ltrim({0})"}, {"rtrim/1", "rtrim({0})"},
    {"trim", "btrim({0}, {1})"}, {"ltrim", "trim(LEADING {1} FROM {0})"}, {"rtrim", "trim(TRAILING {1} FROM {0})"},
    {"substring", "substr({0*})"}, {"left", "left({0*})"}, {"right", "right({0*})"},
    {"dropLeft", "substr({0}, " COUNT("{1}") " + 1)"}, {"dropRight", "left({0}, length({0}) - " COUNT("{1}") ")"},
    {"lpad", "lpad({0*})"}, {"rpad", "rpad({0*})"},
    {"instr", "instr({0*})"}, {"locate/2", "instr({1}, {0})"}, {"locate", "CASE WHEN {2} IS NOT NULL THEN locate({0*}) END"},
    {"levenshtein", "levenshtein({0*})"}, {"startsWith", "startswith({0*})"}, {"endsWith", "endswith({0*})"},
    {"like", R"(({0} LIKE regexp_replace({1}, r'(?s)\\([^%_\\])|(\\.)', '$1$2')))"},
    {"rlike", "({0} RLIKE " REGEX("{1}") ")"}, {"java rlike", "({0} RLIKE " REGEX("{1}") ")"},
    {"replace", "replace({0*})"}, {"translate", "translate({0*})"},
    {"regexReplace", "regexp_replace({0}, " REGEX("{1}") ", {2})"},
    {"java regexReplace", "regexp_replace({0}, " REGEX("{1}") ", {2})"},
    {"regexExtract", EXTRACT}, {"java regexExtract", EXTRACT}, {"java regexSplit", "split({0}, {1}, -1)"},
    {"split", "split({0}, " QUOTED("{1}") ", -1)"}, {"regexSplit", "split({0}, {1}, -1)"},
    {"substringIndex", "substring_index({0*})"},
    {"soundex", "soundex({0})"}, {"join", "array_join({0}, '')"}, {"fail", "raise_error({0})"},
    // These three are in script/weir_functions.py.
    {"normalize", "weir_normalize({0})"}, {"jaroWinkler", "weir_jaro_winkler({0*})"}, {"blake2b", "weir_blake2b({0*})"},

    {"encode", "encode({0*})"}, {"decode", "decode({0*})"}, {"try bytes to text", "try_validate_utf8(CAST({0} AS STRING))"},
    {"to base64", R"(replace(base64({0}), '\r\n', ''))"},
    {"from base64", R"(unbase64(CASE WHEN {0} RLIKE r'^[A-Za-z0-9+/]*+=?=?\z' AND length({0}) % 4 = 0 THEN {0} END))"},
    {"hex", "lower(hex({0}))"}, {"unhex", "unhex({0})"}, {"hex to whole", "conv({0}, 16, 10)"},
    {"reverse bytes", "unhex(regexp_replace(reverse(hex({0})), '(.)(.)', '$2$1'))"},
    {"bytes of byte", BYTES("{0}", "2")}, {"bytes of short", BYTES("{0}", "4")},
    {"bytes of integer", BYTES("{0}", "8")}, {"bytes of long", BYTES("{0}", "16")},
    {"bytes of float", BYTES(BITS("Float", "floatToRawIntBits"), "8")},
    {"bytes of double", BYTES(BITS("Double", "doubleToRawLongBits"), "16")},
    {"uuid", "uuid()"}, {"md5", "md5({0})"}, {"sha1", "sha1({0})"}, {"sha256", "sha2({0*})"}, {"sha2", "sha2({0*})"},
    {"hash", "shiftrightunsigned(xxhash64({0*}), 1)"}, {"crc32", "crc32({0})"},

    {"abs", "abs({0})"}, {"ceil:decimal", "ceil({0})"}, {"floor:decimal", "floor({0})"},
    // Spark's own give the largest long for anything above it.
    {"ceil", WITH_X("- {0}", "- " FLOOR("x"))}, {"floor", WITH_X("{0}", FLOOR("x"))},
    {"power", "pow({0*})"}, {"sqrt", "sqrt({0})"}, {"cbrt", "cbrt({0})"}, {"exp", "exp({0})"},
    {"log/1", "ln({0})"}, {"log", "try_divide(ln({0}), ln({1}))"}, {"log10", "log10({0})"},
    {"sin", "sin({0})"}, {"cos", "cos({0})"}, {"tan", "tan({0})"},
    {"asin", "asin({0})"}, {"acos", "acos({0})"}, {"atan", "atan({0})"}, {"atan2", "atan2({0*})"},
    {"sinh", "sinh({0})"}, {"cosh", "cosh({0})"}, {"tanh", "tanh({0})"}, {"skewness of all", "{0}"},
    {"degrees", "degrees({0})"}, {"radians", "radians({0})"}, {"isNan", "({0} = CAST('NaN' AS DOUBLE))"},
    {"shift point", WITH_X("CAST({0} AS STRING)", "CASE WHEN x RLIKE '[NI]' THEN x ELSE concat(split_part(x, 'E', 1), 'E', "
                           "coalesce(try_cast(split_part(x, 'E', 2) AS INT), 0) + {1}) END")},
    {"round 1", WITH_X("- {0}", "signum(x) * " FLOOR("- abs(x)")) " + 0"}, {"round 2", WITH_X("{0}", "signum(x) * " FLOOR("abs(x)")) " + 0"},
    {"round 3", WITH_X("- {0}", "- " FLOOR("x")) " + 0"}, {"round 4", WITH_X("{0}", FLOOR("x"))}, {"round 5", "round({0}) + 0"},
    {"round 6", WITH_X("- {0}", "signum(x) * " FLOOR("0.5D - abs(x)")) " + 0"}, {"round 7", "rint({0}) + 0"},

    {"fromUTC/1", "{0}"}, {"fromUTC", "from_utc_timestamp(CAST({0} AS TIMESTAMP), {1})"},
    {"toUTC/1", "{0}"}, {"toUTC", "to_utc_timestamp(CAST({0} AS TIMESTAMP), {1})"},
    {"year", "year({0})"}, {"month", "month({0})"}, {"dayOfMonth", "day({0})"},
    {"dayOfWeek", "dayofweek({0})"}, {"dayOfYear", "dayofyear({0})"}, {"weekOfYear", "weekofyear({0})"},
    {"hour", "hour({0})"}, {"minute", "minute({0})"}, {"second", "second({0})"},
    {"millisecond", "pmod(unix_millis(CAST({0} AS TIMESTAMP)), 1000)"}, {"lastDayOfMonth", "last_day({0})"},
    {"addDays:date", "date_add({0}, {1})"}, {"addDays", "({0} + make_dt_interval({1}))"},
    {"addMonths", "({0} + make_dt_interval(datediff(CASE WHEN CAST({0} AS DATE) = last_day({0}) "
                  "THEN last_day(add_months({0}, {1})) ELSE add_months({0}, {1}) END, {0})))"},
    {"add milliseconds", "timestamp_micros(unix_micros(CAST({0} AS TIMESTAMP)) + {1} * 1000)"},
    {"milliseconds between", "(unix_millis(CAST({0} AS TIMESTAMP)) - unix_millis(CAST({1} AS TIMESTAMP)))"},
    {"monthsBetween", "months_between({0}, {1}, false)"},

    {"array", "array({0*})"}, {"at", "try_element_at({0}, CAST(CASE WHEN {1} > 0 THEN {1} END AS INT))"}, {"size", "size({0})"},
    {"in", "CASE WHEN {1} IS NOT NULL THEN array_position({0}, {1}) > 0 END"},
    {"concat arrays", "concat({0}, {1})"}, {"flatten", "flatten(array_compact({0}))"},
    {"slice/2", FROM_PLACE}, {"slice", "slice(" FROM_PLACE ", 1, " COUNT("{2}") ")"},
    {"distinct", "array_distinct({0})"}, {"map", "transform({0*})"}, {"filter", "filter({0*})"},
    {"reduce", "aggregate({0}, {2}, {1})"}, {"keyValues", "map_from_arrays({0*})"},
    {"map value", "try_element_at({0*})"}, {"map size", "size({0})"}, {"map values", "map_values({0})"},
    {"map keys", "map_keys({0})"}, {"map each value", "transform_values({0*})"}, {"sort", "array_sort({0})"},
    {"count to", "slice(sequence(1, greatest({0}, 1)), 1, " COUNT("{0}") ")"},
    {"split fields", "transform(regexp_extract_all(concat({1}, {0}), concat(" QUOTED("{1}") R"(, '((?:"(?:[^"]|"")*+")?[^', )" QUOTED("{1}")
                     R"sql(, ']*)'), 1), x -> CASE WHEN x RLIKE r'^"(?:[^"]|"")*+"\z' THEN replace(substr(x, 2, length(x) - 2), '""', '"') ELSE nullif(x, '') END))sql"},
  };
  // clang-format on
  return table;
}

}  // namespace weir::dataflow
