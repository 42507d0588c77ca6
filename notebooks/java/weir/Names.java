package weir;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.CommonTokenStream;
import org.antlr.v4.runtime.ParserRuleContext;
import org.antlr.v4.runtime.TokenStreamRewriter;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.parser.SqlBaseLexer;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser;
import org.apache.spark.sql.catalyst.parser.UpperCaseCharStream;
import org.apache.spark.sql.execution.SparkSqlParser;

/**
 * Stands before Spark's parser, to give it Unity Catalog's names of three parts. Spark has one
 * catalog, so the schema {@code sales} of the catalog {@code main} is {@code main__sales} there.
 */
final class Names implements InvocationHandler {
  static final String IN_FABRIC = "weir.inFabric";

  private static final String PART = "(?:\\w+|`(?:[^`]|``)*+`)";
  private static final String NAME = PART + "(?:\\." + PART + ")*";
  private static final String START = "(?is)(?:\\s|--[^\\n]*+|/\\*.*?\\*/)*+";

  private static final Pattern USE_CATALOG =
      Pattern.compile(START + "(?:USE|SET)\\s+CATALOG\\s+'?(" + PART + ")'?\\s*;?\\s*");
  private static final Pattern MAKES_CONTAINER =
      Pattern.compile(START + "CREATE\\s+(?:CATALOG|VOLUME)\\s.*");
  // These are not in Spark's grammar.
  private static final Pattern DELTA_STATEMENT = Pattern.compile(START
      + "(?:OPTIMIZE|VACUUM|DESC(?:RIBE)?\\s+(?:HISTORY|DETAIL)|RESTORE(?:\\s+TABLE)?|REORG\\s+TABLE"
      + "|CONVERT\\s+TO\\s+DELTA|ALTER\\s+TABLE)\\s+(" + NAME + ")");
  private static final Pattern CLONED = Pattern.compile("(?i)\\bSHALLOW\\s+CLONE\\s+(" + NAME + ")");

  private static final Set<String> OWN_CATALOG = Set.of("spark_catalog", "hive_metastore");
  private static final Set<String> NO_SCHEMAS =
      Set.of("delta", "parquet", "csv", "json", "orc", "text", "binaryfile", "global_temp");

  private final SparkSession session;
  private final ParserInterface next;

  private Names(SparkSession session, ParserInterface next) {
    this.session = session;
    this.next = next;
  }

  static ParserInterface before(SparkSession session, ParserInterface next) {
    return (ParserInterface) Proxy.newProxyInstance(Names.class.getClassLoader(),
        new Class<?>[] {ParserInterface.class}, new Names(session, next));
  }

  @Override
  public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
    switch (method.getName()) {
      case "parsePlan", "parsePlanWithParameters" -> arguments[0] = statement((String) arguments[0]);
      case "parseMultipartIdentifier", "parseTableIdentifier" ->
          arguments[0] = renamed((String) arguments[0], false);
      default -> { }
    }
    // Delta's parser would drop the parameters.
    boolean hasParameters = method.getName().equals("parsePlanWithParameters")
        && ((String) arguments[0]).matches("(?s).*(:\\w|\\?).*");
    try {
      return method.invoke(hasParameters ? new SparkSqlParser() : next, arguments);
    } catch (InvocationTargetException wrapped) {
      throw wrapped.getCause();
    }
  }

  private String statement(String sql) {
    Matcher use = USE_CATALOG.matcher(sql);
    if (use.matches()) {
      return "USE " + renamed(use.group(1) + ".default", true);
    }
    if (MAKES_CONTAINER.matcher(sql).matches()) {
      return "SELECT 1 WHERE false";  // Each is there as soon as it is used.
    }

    Matcher delta = DELTA_STATEMENT.matcher(sql);
    String text = delta.lookingAt() ? withRenamed(sql, delta) : sql;
    Matcher cloned = CLONED.matcher(text);
    text = cloned.find() ? withRenamed(text, cloned) : text;

    // Only a parse tells the name of a table from that of a column's field.
    SqlBaseLexer lexer = new SqlBaseLexer(new UpperCaseCharStream(CharStreams.fromString(text)));
    lexer.removeErrorListeners();
    CommonTokenStream tokens = new CommonTokenStream(lexer);
    SqlBaseParser parser = new SqlBaseParser(tokens);
    parser.removeErrorListeners();
    TokenStreamRewriter rewriter = new TokenStreamRewriter(tokens);
    rename(parser.compoundOrSingleStatement(), rewriter);
    tokens.fill();
    return rewriter.getText();
  }

  private String withRenamed(String sql, Matcher name) {
    return sql.substring(0, name.start(1)) + renamed(name.group(1), false) + sql.substring(name.end(1));
  }

  private void rename(ParserRuleContext node, TokenStreamRewriter rewriter) {
    if (node instanceof SqlBaseParser.IdentifierReferenceContext && node.exception == null) {
      boolean isSchema = node.getParent().getClass().getSimpleName()
          .matches("UseContext|.*Namespace.*|Show(Tables|Views|TableExtended)Context");
      String changed = renamed(node.getText(), isSchema);
      if (!changed.equals(node.getText())) {
        rewriter.replace(node.start, node.stop, changed);
      }
      return;
    }
    for (ParserRuleContext child : node.getRuleContexts(ParserRuleContext.class)) {
      rename(child, rewriter);
    }
  }

  private String renamed(String name, boolean isSchema) {
    if (!name.strip().matches(NAME)) {
      return name;
    }
    List<String> parts = new ArrayList<>(
        Pattern.compile(PART).matcher(name).results().map(part -> part.group()).toList());
    int withSchema = isSchema ? 1 : 2;
    if (parts.size() == withSchema + 2 && session.conf().contains(IN_FABRIC)) {
      parts.remove(0);  // The workspace.
    }
    if (parts.size() == withSchema) {
      String schema = plain(parts.get(0));
      String current = session.sessionState().catalog().getCurrentDatabase();
      if (!current.contains("__") || schema.contains("__") || NO_SCHEMAS.contains(schema)) {
        return name;
      }
      parts.add(0, current.substring(0, current.indexOf("__")));
    }
    if (parts.size() != withSchema + 1) {
      return name;
    }

    String catalog = plain(parts.get(0));
    if (OWN_CATALOG.contains(catalog)) {
      parts.set(0, "spark_catalog");
    } else {
      parts.remove(0);
      parts.set(0, (catalog + "__" + plain(parts.get(0))).replaceAll("\\W", "_"));
    }
    return String.join(".", parts);
  }

  private static String plain(String part) {
    return part.replace("`", "").toLowerCase(Locale.ROOT);
  }
}
